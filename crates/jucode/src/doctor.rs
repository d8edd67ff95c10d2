//! `jucode doctor`: the daemon's own findings, and how it differs from this shell.

use std::{env, path::Path, process::ExitCode};

use anstyle::Style;
use anyhow::Result;
use jucode_client::Error;
use jucode_config::Home;
use jucode_protocol::{DaemonStatus, Doctor, Finding, Health};
use serde_json::json;

use crate::{
    display::{
        screen::{BOLD, DIM, GREEN, PLAIN, RED, Screen, YELLOW},
        text::one_line,
    },
    service::{LogMark, Manager, Running, keys_only_in_shell},
};

const DAEMON: &str = "daemon";
const SHELL: &str = "shell";

#[derive(clap::Args)]
pub(crate) struct DoctorArgs {
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(args: DoctorArgs, home: &Home) -> Result<ExitCode> {
    let mut screen = Screen::new();
    screen.status("checking");
    screen.flush().await?;
    let mut running = Running::find(home).await;
    // `install` is no fix under another supervisor, such as Docker.
    let is_installed = Manager::find().file(home).exists();
    let mut findings = vec![of_daemon(&running, is_installed, home)];
    let by_daemon = match &mut running {
        Ok(Some(Running { client, status: Some(status), .. })) => {
            findings.extend(differences(status, is_installed, home));
            Some(client.call(&Doctor {}).await?)
        }
        _ => None,
    };
    let seen_by = if by_daemon.is_some() { DAEMON } else { SHELL };
    findings.extend(match by_daemon {
        Some(diagnosis) => diagnosis.findings,
        None => jucode_daemon::diagnose(home.clone()).await.findings,
    });
    match args.json {
        true => screen.json(&json!({"seen_by": seen_by, "findings": findings}).to_string()),
        false => show(&findings, seen_by, &mut screen),
    }
    screen.finish().await?;
    Ok(if findings.iter().any(|it| it.health == Health::Failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn of_daemon(running: &Result<Option<Running>, Error>, is_installed: bool, home: &Home) -> Finding {
    let failed = |detail: String, fix| Finding::new(DAEMON, Health::Failed, detail, fix);
    match running {
        Ok(Some(running)) => {
            let role = if running.is_supervised() { ", as a service" } else { "" };
            let detail = format!("{}, {}{role}", running.client.hello().version, running.describe());
            if !running.is_outdated() {
                return Finding::ok(DAEMON, detail);
            }
            let fix =
                if running.is_supervised() && is_installed { "Run `jucode daemon install`." } else { "Restart it." };
            Finding::new(DAEMON, Health::Warning, format!("{detail}; another build is installed"), fix)
        }
        Ok(None) if is_installed => match LogMark::start(home).failed_start() {
            Some(cause) => failed(format!("the service can't start: {cause}"), "Remove that cause. It keeps trying."),
            None => failed("the service is installed, but does not run".into(), "Run `jucode daemon install` again."),
        },
        Ok(None) => {
            let fix = "Run `jucode daemon`, or `jucode daemon install` to have it at every login.";
            Finding::new(DAEMON, Health::Off, "not running", fix)
        }
        Err(error) => failed(error.to_string(), "Restart it."),
    }
}

/// What works in this shell, and would not in a session.
fn differences(daemon: &DaemonStatus, is_installed: bool, home: &Home) -> Vec<Finding> {
    let own_path = env::var_os("PATH").unwrap_or_default();
    let is_lacking = |folder: &Path| {
        folder.is_absolute() && folder.is_dir() && !env::split_paths(&daemon.path).any(|known| known == folder)
    };
    let folders = env::split_paths(&own_path).filter(|folder| is_lacking(folder));
    let folders: Vec<_> = folders.map(|folder| folder.display().to_string()).collect();
    let keys = keys_only_in_shell(home, &daemon.key_variables);
    let lack = |what: &str, names: Vec<String>, flag: &str| {
        let fix = match daemon.supervised {
            true if is_installed => format!("Run `jucode daemon install{flag}` from this shell."),
            true => "Set that where the daemon's supervisor starts it.".to_owned(),
            false => "Start the daemon again from this shell.".to_owned(),
        };
        (!names.is_empty()).then(|| Finding::new(SHELL, Health::Warning, format!("{what} {}", names.join(", ")), fix))
    };
    [lack("the daemon's PATH lacks", folders, ""), lack("the daemon lacks this shell's", keys, " --with-keys")]
        .into_iter()
        .flatten()
        .collect()
}

fn show(findings: &[Finding], seen_by: &str, screen: &mut Screen) {
    let width = findings.iter().map(|finding| finding.subject.len()).max().unwrap_or_default() + 2;
    for Finding { subject, health, detail, fix } in findings {
        let (style, mark) = mark(*health);
        screen.show(&[(style, mark), (BOLD, &format!("{subject:width$}")), (PLAIN, &one_line(detail))]);
        if let Some(fix) = fix {
            let indent = " ".repeat(mark.len() + width);
            screen.show(&[(PLAIN, &indent), (if *health == Health::Off { DIM } else { style }, &one_line(fix))]);
        }
    }
    let count = |health| findings.iter().filter(|finding| finding.health == health).count();
    let verdict = match (count(Health::Failed), count(Health::Warning)) {
        (0, 0) => "Nothing is amiss".to_owned(),
        (0, warned) => format!("{warned} to look at"),
        (failed, 0) => format!("{failed} failed"),
        (failed, warned) => format!("{failed} failed, {warned} to look at"),
    };
    let viewer = if seen_by == DAEMON { "the daemon" } else { "this shell" };
    screen.print("");
    screen.print(&format!("{verdict}, as {viewer} sees it."));
}

fn mark(health: Health) -> (Style, &'static str) {
    match health {
        Health::Ok => (GREEN, "ok    "),
        Health::Off => (DIM, "off   "),
        Health::Warning => (YELLOW, "warn  "),
        Health::Failed => (RED, "FAIL  "),
    }
}
