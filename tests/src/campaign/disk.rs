//! A small filesystem of the campaign's own, which it can fill.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::PathBuf,
    process::Stdio,
};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

const VARIABLE: &str = "CAMPAIGN_DISK";

pub(super) struct Disk {
    pub(super) path: PathBuf,
    bytes: u64,
}

impl Disk {
    /// Mounting takes a namespace. So this runs the calling test again in one, where it gets its disk, and gives `None`
    /// once that has passed.
    pub(super) async fn or_run_with_one(bytes: u64) -> Option<Self> {
        if let Some(path) = env::var_os(VARIABLE) {
            let volume = rustix::fs::statvfs(&path).unwrap();
            assert_eq!(volume.f_blocks * volume.f_frsize, bytes, "{path:?} is not the campaign's own filesystem");
            return Some(Self { path: path.into(), bytes });
        }
        let (folder, test) = (tempfile::tempdir().unwrap(), std::thread::current().name().unwrap().to_owned());
        let mut again = Command::new("bwrap");
        again.args(["--dev-bind", "/", "/", "--die-with-parent", "--size", &bytes.to_string(), "--tmpfs"]);
        again.arg(folder.path()).arg(env::current_exe().unwrap()).args(["--exact", &test, "--nocapture", "--quiet"]);
        again.env(VARIABLE, folder.path()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut again = again.spawn().expect("bubblewrap is installed");
        let (mut lines, mut has_passed) = (BufReader::new(again.stdout.take().unwrap()).lines(), false);
        while let Some(line) = lines.next_line().await.unwrap() {
            has_passed |= line.starts_with("test result: ok. 1 passed");
            println!("{line}");
        }
        assert!(again.wait().await.unwrap().success() && has_passed, "the campaign failed");
        None
    }

    /// Leaves no block free. A file can still grow to the end of its last one, so writes tear there.
    pub(super) fn fill(&self) {
        let mut ballast = File::options().create(true).append(true).open(self.ballast()).unwrap();
        let error = io::copy(&mut io::repeat(0).take(self.bytes + 1), &mut ballast).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    pub(super) fn free(&self) {
        fs::remove_file(self.ballast()).unwrap();
    }

    fn ballast(&self) -> PathBuf {
        self.path.join("ballast")
    }
}
