//! The service files, as systemd and a plist parser read them.

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use jucode_testkit::Daemon;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{binary, end_of, python, stand_in_for};

const AWKWARD: &str = "a b%h&<c> 项目;";
const WORSE: &str = r#"it's "${HOME}" \n"#;

/// A service file, made by a `jucode` whose path, home and PATH all hold `name`.
struct Printed {
    file: PathBuf,
    command: Vec<String>,
    home: String,
    path: String,
}

async fn print(daemon: &mut Daemon, manager: &str, name: &str, file: &str) -> Printed {
    let home = daemon.home.join(name).to_str().unwrap().to_owned();
    let (program, path) = (format!("{home}/jucode"), format!("{}:{home}", stand_in_for(manager, daemon).display()));
    fs::create_dir(&home).unwrap();
    symlink(binary(daemon), &program).unwrap();
    let mut install = Command::new("jucode");
    install.args(["daemon", "install", "--print", "--no-relay"]).env_clear().env("HOME", &home).env("PATH", &path);
    let file = daemon.home.join(file);
    fs::write(&file, end_of(&mut install).await.ok()).unwrap();
    let log = format!("{home}/.jucode/daemon/daemon.log");
    let command = [&program, "daemon", "--supervised", "--log", &log, "--no-relay"].map(str::to_owned).into();
    Printed { file, command, home, path }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn systemd_reads_the_unit_as_it_was_meant() {
    let mut daemon = Daemon::new().await;
    for name in [AWKWARD, WORSE] {
        let printed = print(&mut daemon, "systemctl", name, "jucode-daemon.service").await;
        let verify = async |level| {
            let mut command = Command::new("systemd-analyze");
            command.args(["--user", "verify"]).arg(&printed.file).env("SYSTEMD_LOG_LEVEL", level);
            command.env("HOME", &daemon.home).env("XDG_RUNTIME_DIR", &daemon.home);
            end_of(command.env_remove("DBUS_SESSION_BUS_ADDRESS").env_remove("XDG_CONFIG_HOME")).await
        };
        let verdict = verify("warning").await;
        assert!(verdict.code == 0 && !verdict.err.contains("jucode-daemon.service"), "{verdict:?}");

        let dump = verify("debug").await.ok();
        let values = |key| dump.lines().filter_map(|line| line.trim().strip_prefix(key)).collect::<Vec<_>>();
        assert_eq!(values("Environment: "), [format!("HOME={}", printed.home), format!("PATH={}", printed.path)]);
        assert_eq!((values("Restart: "), values("KillMode: ")), (vec!["always"], vec!["process"]));
        // The dump quotes as a shell does, and `$$` becomes `$` only when the service starts.
        let words = shlex::split(values("Command Line: ")[0]).unwrap();
        let words: Vec<_> = words.iter().map(|word| word.replace("$$", "$")).collect();
        assert!(words.ends_with(&printed.command), "{words:?}");
    }
}

#[tokio::test]
async fn a_plist_parser_reads_the_agent_as_it_was_meant() {
    let mut daemon = Daemon::new().await;
    for name in [AWKWARD, WORSE] {
        let Printed { file, command, home, path } = print(&mut daemon, "launchctl", name, "agent.plist").await;
        let to_json = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
        let agent = end_of(Command::new(python()).args(["-c", to_json]).arg(file)).await.ok();
        let expected = json!({
            "Label": "cn.jucode.daemon",
            "ProgramArguments": command,
            "EnvironmentVariables": {"HOME": home, "PATH": path},
            "WorkingDirectory": home,
            "RunAtLoad": true,
            "KeepAlive": true,
            "ThrottleInterval": 2,
            "AbandonProcessGroup": true,
            "ProcessType": "Interactive",
        });
        assert_eq!(serde_json::from_str::<Value>(&agent).unwrap(), expected);
    }
}
