//! `jucode daemon install`, `status` and `uninstall`, with a stand-in for the service manager.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::{PermissionsExt, symlink},
};

use jucode_testkit::{API_KEY, Daemon, gate, script};
use serde_json::{Value, json};

use super::{binary, end_of, run, stand_in_for, write_program};

const INSTALL: [&str; 5] = ["daemon", "install", "--no-relay", "--listen", "127.0.0.1:0"];
const UNIT: &str = ".config/systemd/user/jucode-daemon.service";
const AGENT: &str = "Library/LaunchAgents/cn.jucode.daemon.plist";

async fn under(manager: &str) -> Daemon {
    let mut daemon = Daemon::new().await;
    stand_in_for(manager, &mut daemon);
    daemon
}

async fn status(daemon: &Daemon) -> Value {
    serde_json::from_str(&run(daemon, &["daemon", "status", "--json"]).await.out).unwrap()
}

async fn lives_from_install_to_uninstall(manager: &str, file: &str) {
    let mut daemon = under(manager).await;
    let before = run(&daemon, &["daemon", "status"]).await;
    assert!(before.code == 3 && before.out.contains("not installed"), "{before:?}");

    run(&daemon, &INSTALL).await.ok();
    let first = status(&daemon).await;
    assert_eq!((&first["running"], &first["service"]["state"]), (&json!(true), &json!("running")));
    assert_eq!(first["service"]["file"], daemon.home.join(file).to_str().unwrap());
    let log = fs::read_to_string(daemon.state().join("daemon.log")).unwrap();
    assert!(log.contains(first["address"].as_str().unwrap()), "{log}");

    run(&daemon, &INSTALL).await.ok();
    assert_eq!(status(&daemon).await["pid"], first["pid"], "nothing changed, so nothing restarts");
    daemon.env("TZ", "Asia/Shanghai");
    let again = run(&daemon, &["daemon", "install"]).await.ok();
    assert!(again.contains("keeps the flags of the last install: --listen=127.0.0.1:0 --no-relay"), "{again}");
    assert_ne!(status(&daemon).await["pid"], first["pid"]);

    assert!(run(&daemon, &["daemon", "uninstall"]).await.ok().starts_with("Removed"));
    assert_eq!((&status(&daemon).await["running"], daemon.home.join(file).exists()), (&json!(false), false));
    assert!(daemon.state().join("token").exists());
    assert_eq!(run(&daemon, &["daemon", "uninstall"]).await.ok(), "The login service is not installed.\n");
}

#[tokio::test]
async fn a_systemd_unit_lives_from_install_to_uninstall() {
    lives_from_install_to_uninstall("systemctl", UNIT).await;
}

#[tokio::test]
async fn a_launchd_agent_lives_from_install_to_uninstall() {
    lives_from_install_to_uninstall("launchctl", AGENT).await;
}

#[tokio::test]
async fn a_key_of_the_shell_is_pointed_out_and_given_only_on_request() {
    let mut daemon = under("systemctl").await;
    daemon.env("HTTPS_PROXY", "http://me:proxy-password@127.0.0.1:1");
    let plain = run(&daemon, &INSTALL).await;
    assert!(plain.err.contains("only in this shell: HTTPS_PROXY, SCRIPTED_KEY"), "{plain:?}");
    assert!(run(&daemon, &["doctor"]).await.out.contains("the daemon lacks this shell's SCRIPTED_KEY"));
    let saved = daemon.state().join("service.json");
    assert!(!fs::read_to_string(&saved).unwrap().contains(API_KEY));

    let keyed = run(&daemon, &["daemon", "install", "--with-keys"]).await;
    assert_eq!((keyed.code, keyed.err.as_str()), (0, ""));
    assert_eq!(run(&daemon, &["daemon", "install"]).await.err, "", "a later install keeps the keys");
    let session = run(&daemon, &["session", "new"]).await.ok();
    run(&daemon, &["session", "send", session.trim(), "hello"]).await.ok();
    assert_eq!(daemon.model.requests().last().unwrap().headers["authorization"], format!("Bearer {API_KEY}"));

    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o600);
    let shown = [daemon.home.join(UNIT), daemon.state().join("daemon.log")].map(|it| fs::read_to_string(it).unwrap());
    let shown = [shown.concat(), plain.out, plain.err, keyed.out].concat();
    assert!(!shown.contains(API_KEY) && !shown.contains("proxy-password"), "{shown}");
    run(&daemon, &["daemon", "uninstall"]).await.ok();
    assert!(!saved.exists());
}

#[tokio::test]
async fn a_key_that_auth_json_has_too_is_not_pointed_out() {
    let daemon = under("systemctl").await;
    fs::write(daemon.home.join(".jucode/auth.json"), json!({"providers": {"scripted": API_KEY}}).to_string()).unwrap();
    let installed = run(&daemon, &INSTALL).await;
    assert_eq!((installed.code, installed.err.as_str()), (0, ""));
}

#[tokio::test]
async fn a_running_turn_is_interrupted_only_by_force() {
    let mut daemon = under("systemctl").await;
    run(&daemon, &INSTALL).await.ok();
    run(&daemon, &["session", "new"]).await.ok();
    run(&daemon, &["session", "send", "last", "--detach", &script("go", &[gate("held")])]).await.ok();
    daemon.model.reached("held").await;

    let unit = fs::read(daemon.home.join(UNIT)).unwrap();
    daemon.env("TZ", "Asia/Shanghai");
    run(&daemon, &["daemon", "install"]).await.assert_refused("would interrupt a turn");
    assert_eq!(fs::read(daemon.home.join(UNIT)).unwrap(), unit);
    run(&daemon, &["daemon", "install", "--force"]).await.ok();
    assert!(run(&daemon, &["session", "list"]).await.ok().contains("interrupted"));
}

#[tokio::test]
async fn an_upgrade_is_noticed_and_taken_up_by_the_next_install() {
    let daemon = under("systemctl").await;
    let link = daemon.home.join("jucode");
    symlink(binary(&daemon), &link).unwrap();
    end_of(daemon.command(&INSTALL).arg0(&link)).await.ok();
    assert_eq!(status(&daemon).await["outdated"], false);

    fs::remove_file(&link).unwrap();
    write_program(&link, "another build");
    assert_eq!(status(&daemon).await["outdated"], true);
    assert!(run(&daemon, &["doctor"]).await.out.contains("another build is installed"));
    run(&daemon, &INSTALL).await.ok();
    assert_eq!(status(&daemon).await["outdated"], false);
}

#[tokio::test]
async fn a_daemon_that_cannot_start_says_why_everywhere() {
    let (daemon, taken) = (under("systemctl").await, TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let cause = format!("can't start: can't listen on {address}");
    run(&daemon, &["daemon", "install", "--no-relay", "--listen", &address]).await.assert_refused(&cause);
    for (command, code) in [(&["daemon", "status"][..], 3), (&["doctor"], 1)] {
        let ended = run(&daemon, command).await;
        assert!(ended.code == code && ended.out.contains(&cause), "{ended:?}");
    }
}

#[tokio::test]
async fn a_daemon_that_was_started_by_hand_is_left_running() {
    let mut daemon = under("systemctl").await;
    daemon.start().await;
    assert!(run(&daemon, &INSTALL).await.ok().contains("The service takes over once you stop that one"));
    assert_eq!(status(&daemon).await["pid"], daemon.pid());
}

#[tokio::test]
async fn without_systemd_nothing_is_written_and_the_ways_out_are_named() {
    let mut daemon = Daemon::new().await;
    let tools = daemon.home.join("tools");
    daemon.env("PATH", &tools);
    run(&daemon, &INSTALL).await.assert_refused("there is no `systemctl`");
    write_program(&tools.join("systemctl"), "#!/bin/sh\necho Failed to connect to bus >&2; exit 1");
    let refused = run(&daemon, &INSTALL).await;
    for part in ["Failed to connect to bus", "/etc/wsl.conf", "nohup", "--supervised"] {
        refused.assert_refused(part);
    }
    assert!(!daemon.home.join(".config").exists() && !daemon.state().exists());
}

#[tokio::test]
async fn what_a_service_could_not_use_is_refused() {
    let mut daemon = under("systemctl").await;
    run(&daemon, &["daemon", "install", "--no-relay", "--listen", "7788"]).await.assert_refused("can't listen on 7788");
    run(&daemon, &[&INSTALL[..], &["--web", "nowhere"]].concat())
        .await
        .assert_refused("can't serve the page from nowhere");
    daemon.env("SHELL", "/bin/sh\nExecStartPre=/bin/true");
    run(&daemon, &INSTALL).await.assert_refused("SHELL has a control character");
    assert!(!daemon.home.join(UNIT).exists());
}
