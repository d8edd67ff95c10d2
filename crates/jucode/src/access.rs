//! `jucode open`, `pair`, `devices` and `token`: who may reach the daemon.

use std::{
    io::{self, IsTerminal, Write},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jucode_client::{Client, Daemon, Error};
use jucode_config::Home;
use jucode_protocol::{
    Device, DeviceList, DeviceRevoke, EventScope, LoginStart, PairLink, PairLinkGet, PairStart, Pairing, RelaySet,
    RelayStatus, RelayStatusGet, TokenRotate,
};
use jucode_store::now_ms;
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use crate::display::{
    screen::{DIM, PLAIN, Screen},
    table::{self, Cell},
    text::{ago, one_line},
};

const POLL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(crate) struct OpenArgs {
    /// Only print the link.
    #[arg(long)]
    print: bool,
}

#[derive(clap::Args)]
pub(crate) struct PairArgs {
    /// The address at which the phone reaches this daemon, such as https://box.example.ts.net.
    #[arg(long)]
    url: Option<String>,
    /// Pair through the relay, which reaches this daemon from any network. Turns the relay on.
    #[arg(long, conflicts_with = "url")]
    relay: bool,
}

#[derive(clap::Subcommand)]
pub(crate) enum DevicesCommand {
    /// Unpair a device, and end its connections and terminals.
    Revoke {
        /// Its id or its name.
        device: String,
        /// Also replace the daemon's token, which the device may have read.
        #[arg(long)]
        rotate_token: bool,
    },
    /// Show whether devices can come in through the relay, or turn that on or off.
    Relay {
        /// What to set it to. Without this, it is only shown.
        #[arg(value_parser = ["on", "off"])]
        switch: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub(crate) enum TokenCommand {
    /// Replace the daemon's token, and end the connections and terminals of the old one.
    Rotate,
}

async fn connect(home: &Home) -> Result<Client, Error> {
    Client::connect(&Daemon::local(home), EventScope::Watched).await
}

fn own_url(home: &Home) -> Result<String> {
    let address = std::fs::read_to_string(home.address()).context("the daemon has not recorded its address")?;
    Ok(format!("http://{}", address.trim()))
}

pub(crate) async fn open(args: OpenArgs, home: &Home) -> Result<()> {
    let code = connect(home).await?.call(&LoginStart {}).await?.code;
    let link = format!("{}/remote#login={code}", own_url(home)?);
    writeln!(io::stdout(), "{link}")?;
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let launch =
        || Command::new(opener).arg(&link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    if !args.print && launch().is_err() {
        eprintln!("Open that link in a browser. It works once, within 5 minutes.");
    }
    Ok(())
}

pub(crate) async fn pair(args: PairArgs, home: &Home) -> Result<()> {
    let mut client = connect(home).await?;
    let before = client.call(&DeviceList {}).await?.devices;
    let pairing =
        if args.relay { relay_link(&mut client).await? } else { direct_link(&mut client, args.url, home).await? };
    let (link, mut out) = (pairing.link, io::stdout());
    writeln!(out, "{}\n\n{link}\n", qr(&link, out.is_terminal())?)?;
    match args.relay {
        true => writeln!(out, "Scan it, or open the link.")?,
        false => writeln!(out, "Scan it, open the link, or type the code {} on the page.", pairing.code)?,
    }
    writeln!(out, "It pairs one device, within 5 minutes.")?;
    while out.is_terminal() {
        let mut devices = client.call(&DeviceList {}).await?.devices.into_iter();
        if let Some(device) = devices.find(|device| !before.contains(device)) {
            return Ok(writeln!(out, "\nPaired {}.", one_line(&device.name))?);
        }
        ensure!(now_ms() < pairing.expires_at, "the code has expired; run `jucode pair` again");
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

async fn direct_link(client: &mut Client, url: Option<String>, home: &Home) -> Result<PairLink> {
    let given = url.as_deref().map(|url| url.trim().trim_end_matches('/').trim_end_matches("/remote"));
    let base = given.map_or_else(|| own_url(home), |url| Ok(url.to_owned()))?;
    ensure!(base.starts_with("https://") || base.starts_with("http://"), "--url must start with https:// or http://");
    ensure!(!base.contains(['?', '#', ' ']), "--url is the daemon's address alone, with no `?`, `#` or space");
    if given.is_none() && (base.starts_with("http://127.") || base.starts_with("http://[::1]")) {
        eprintln!("A phone can't reach {base}. Pass --relay, or put the daemon behind HTTPS and pass --url.\n");
    }
    let Pairing { code, expires_at } = client.call(&PairStart {}).await?;
    Ok(PairLink { link: format!("{base}/remote?pair={code}"), code, expires_at })
}

async fn relay_link(client: &mut Client) -> Result<PairLink> {
    set_relay(client, true).await?;
    Ok(client.call(&PairLinkGet {}).await?)
}

/// Waits for the daemon's first try, which has a deadline of its own.
async fn set_relay(client: &mut Client, enabled: bool) -> Result<RelayStatus> {
    let mut status = client.call(&RelaySet { enabled }).await?;
    while status.enabled && !status.connected {
        if let Some(error) = status.error {
            bail!("the relay is on, and the daemon keeps trying, but {error}");
        }
        tokio::time::sleep(POLL / 5).await;
        status = client.call(&RelayStatusGet {}).await?;
    }
    Ok(status)
}

async fn relay(client: &mut Client, switch: Option<String>) -> Result<()> {
    let status = match switch {
        Some(switch) => set_relay(client, switch == "on").await?,
        None => client.call(&RelayStatusGet {}).await?,
    };
    let line = match status {
        RelayStatus { url: None, .. } => "Off: the daemon was started with --no-relay.".to_owned(),
        RelayStatus { enabled: false, .. } => "Off.".to_owned(),
        RelayStatus { url: Some(url), connected: true, .. } => format!("Connected to {url}."),
        RelayStatus { url: Some(url), error: None, .. } => format!("Connecting to {url}."),
        RelayStatus { error: Some(error), .. } => format!("On, but {}.", one_line(&error)),
    };
    Ok(writeln!(io::stdout(), "{line}")?)
}

/// Dark on light whatever the terminal's own colours are, since not every scanner reads the inverse.
fn qr(link: &str, coloured: bool) -> Result<String> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).context("the link is too long for a QR code")?;
    let (on, off) = if coloured { ("\x1b[30;107m", "\x1b[0m") } else { ("", "") };
    Ok(code.render::<Dense1x2>().build().lines().map(|line| format!("{on}{line}{off}")).collect::<Vec<_>>().join("\n"))
}

pub(crate) async fn devices(command: Option<DevicesCommand>, home: &Home) -> Result<()> {
    let mut client = connect(home).await?;
    let devices = client.call(&DeviceList {}).await?.devices;
    let (device, rotate_token) = match command {
        None => return list(&devices).await,
        Some(DevicesCommand::Relay { switch }) => return relay(&mut client, switch).await,
        Some(DevicesCommand::Revoke { device, rotate_token }) => (device, rotate_token),
    };
    let Device { id, name, .. } = find(&devices, &device)?;
    client.call(&DeviceRevoke { device: id.clone() }).await?;
    writeln!(io::stdout(), "Revoked {}.", one_line(name))?;
    if rotate_token {
        return token(TokenCommand::Rotate, home).await;
    }
    eprintln!(
        "A device has a shell, so it may have read the daemon's token. If it is lost, run `jucode token rotate`."
    );
    Ok(())
}

async fn list(devices: &[Device]) -> Result<()> {
    if devices.is_empty() {
        eprintln!("No device is paired. `jucode pair` pairs one.");
        return Ok(());
    }
    let cells =
        |it: &Device| [Cell::new(PLAIN, &it.id), Cell::new(DIM, &ago(it.paired_at)), Cell::new(PLAIN, &it.name)];
    let mut screen = Screen::new();
    table::print(&mut screen, ["ID", "PAIRED", "NAME"], devices.iter().map(cells).collect());
    Ok(screen.finish().await?)
}

fn find<'a>(devices: &'a [Device], wanted: &str) -> Result<&'a Device> {
    let by_id = devices.iter().find(|device| device.id == wanted);
    match (by_id, &devices.iter().filter(|device| device.name == wanted).collect::<Vec<_>>()[..]) {
        (Some(device), _) | (None, &[device]) => Ok(device),
        (None, []) => bail!("no paired device has the id or name `{wanted}`; `jucode devices` lists them"),
        (None, many) => bail!("{} devices are named `{wanted}`: give the id that `jucode devices` shows", many.len()),
    }
}

pub(crate) async fn token(TokenCommand::Rotate: TokenCommand, home: &Home) -> Result<()> {
    match connect(home).await {
        Ok(mut client) => _ = client.call(&TokenRotate {}).await?,
        // This fails in turn if a daemon runs after all.
        Err(_) => jucode_daemon::rotate_token(home)?,
    }
    Ok(writeln!(io::stdout(), "The token is replaced. Local clients must read it again; paired devices stay paired.")?)
}
