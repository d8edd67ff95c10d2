//! `jucode login` and `jucode logout`.

use std::{
    io::{self, IsTerminal, Write},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use jucode_config::{Config, Home};
use jucode_gateway::{Account, SignIn, SignedOff};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::JoinSet,
};

const PATIENCE: Duration = Duration::from_secs(10 * 60);
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: u64 = 64 << 10;
/// Connections that have not said what they want yet. Any more wait to be accepted.
const OPEN_CONNECTIONS: usize = 32;
const NOT_THE_ANSWER: &str = "That address does not answer this sign-in.";

#[derive(Args)]
pub(crate) struct LoginArgs {
    /// Only print the address of the sign-in page.
    #[arg(long)]
    no_browser: bool,
}

pub(crate) async fn login(args: LoginArgs, home: &Home) -> Result<()> {
    let account = Account::of(home);
    let listener = TcpListener::bind("127.0.0.1:0").await.context("can't listen for the browser's return")?;
    let sign_in = SignIn::begin(&account, listener.local_addr()?.port()).await?;
    eprintln!("Sign in on this page:\n");
    writeln!(io::stdout(), "{}", sign_in.page())?;
    eprintln!("\nA browser on another computer ends on a page that does not load. Paste that page's address here.");
    if !args.no_browser && io::stderr().is_terminal() {
        open_browser(sign_in.page());
    }

    let answer = tokio::time::timeout(PATIENCE, wait_for_answer(&sign_in, &listener)).await;
    let (code, browser) = answer.map_err(|_| anyhow!("nobody signed in within 10 minutes"))??;
    let device_name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let signed_in = async { sign_in.finish(&code?, &device_name).await }.await;
    match (browser, &signed_in) {
        (Some(browser), Ok(())) => respond(browser, "200 OK", "Signed in to JuCode. You can close this page.").await,
        (Some(browser), Err(error)) => respond(browser, "400 Bad Request", &error.to_string()).await,
        (None, _) => {}
    }
    signed_in?;

    eprintln!("Signed in.");
    if let Err(error) = account.adopt_models().await {
        eprintln!("The list of models was not fetched. {error}");
    }
    if let Some(model) = Config::load(home).ok().map(|config| config.model(None)).filter(|it| it.gateway.is_none()) {
        eprintln!("The built-in engine stays on {}, as ~/.jucode/config.json says.", model.provider);
    }
    Ok(())
}

pub(crate) async fn logout(home: &Home) -> Result<()> {
    match Account::of(home).sign_out().await? {
        SignedOff::Already => eprintln!("This computer was not signed in."),
        SignedOff::Now => eprintln!("Signed out."),
        SignedOff::Untold(error) => eprintln!("Signed out here, but the gateway has not revoked the login. {error}"),
    }
    Ok(())
}

/// The code or the refusal, and the browser if one brought it. What answers another sign-in ends nothing.
async fn wait_for_answer(
    sign_in: &SignIn,
    listener: &TcpListener,
) -> Result<(jucode_gateway::Result<String>, Option<TcpStream>)> {
    let (mut requests, mut pasted) = (JoinSet::new(), pasted_lines());
    loop {
        tokio::select! {
            accepted = listener.accept(), if requests.len() < OPEN_CONNECTIONS => {
                requests.spawn(tokio::time::timeout(REQUEST_PATIENCE, read_target(accepted?.0)));
            }
            Some(request) = requests.join_next() => {
                let Ok(Ok(Some((target, browser)))) = request else { continue };
                match sign_in.code_in(&target) {
                    Some(code) => return Ok((code, Some(browser))),
                    None => respond(browser, "400 Bad Request", NOT_THE_ANSWER).await,
                }
            }
            Some(line) = pasted.recv() => match sign_in.code_in(&line) {
                Some(code) => return Ok((code, None)),
                None => eprintln!("{NOT_THE_ANSWER} Paste the whole of it, with its `code` and `state`."),
            },
        }
    }
}

/// A thread of its own, since a runtime would wait for the read before it ends.
fn pasted_lines() -> mpsc::Receiver<String> {
    let (lines, pasted) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut typed = io::stdin().lines().map_while(Result::ok).filter(|line| !line.trim().is_empty());
        typed.try_for_each(|line| lines.blocking_send(line))
    });
    pasted
}

/// Reads the headers too: closing with some unread would reset the connection before the answer is seen.
async fn read_target(mut browser: TcpStream) -> Option<(String, TcpStream)> {
    let mut lines = BufReader::new((&mut browser).take(MAX_REQUEST_BYTES)).lines();
    let target = lines.next_line().await.ok()??.split(' ').nth(1)?.to_owned();
    while !lines.next_line().await.ok()??.is_empty() {}
    Some((target, browser))
}

async fn respond(mut browser: TcpStream, status: &str, text: &str) {
    let headers = "content-type: text/plain; charset=utf-8\r\ncache-control: no-store\r\nconnection: close";
    let response = format!("HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {}\r\n\r\n{text}", text.len());
    // The terminal says the same.
    let _ = browser.write_all(response.as_bytes()).await;
}

/// The address is on the screen, should this fail.
fn open_browser(page: &str) {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let _ = Command::new(opener).arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
