//! What surrounds the daemon on a user's computer: the login service, the doctor, help and an installed binary.

mod doctor;
mod help;
mod installed;
mod log;
mod service;
mod service_files;

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Output,
};

use jucode_testkit::{Daemon, within};
use tokio::process::Command;

/// How a command ended.
#[derive(Debug)]
struct Ended {
    code: i32,
    out: String,
    err: String,
}

impl Ended {
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    fn assert_refused(&self, reason: &str) {
        assert!(self.code == 1 && self.err.contains(reason), "{self:?}");
    }
}

async fn end_of(command: &mut Command) -> Ended {
    let Output { status, stdout, stderr } = within("the command ends", command.output()).await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { code: status.code().unwrap(), out: text(stdout), err: text(stderr) }
}

async fn run(daemon: &Daemon, arguments: &[&str]) -> Ended {
    end_of(&mut daemon.command(arguments)).await
}

fn binary(daemon: &Daemon) -> PathBuf {
    daemon.command(&[]).as_std().get_program().into()
}

fn write_program(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The interpreter itself, since a version manager's shim needs the user's home.
fn python() -> String {
    let asked = std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    String::from_utf8(asked.expect("python3 is installed").stdout).unwrap().trim().to_owned()
}

/// Makes the PATH one folder, which has a stand-in for `systemctl` or `launchctl`. No real manager can be reached.
fn stand_in_for(manager: &str, daemon: &mut Daemon) -> PathBuf {
    let folder = daemon.home.join("tools");
    write_program(&folder.join(manager), &format!("#!{}\n{}", python(), include_str!("manager.py")));
    daemon.env("PATH", &folder);
    folder
}
