//! `jucode daemon --log`.

use std::fs;

use jucode_testkit::{Daemon, Signal};

use super::run;

const LIMIT: usize = 4 << 20;

#[tokio::test]
async fn a_full_log_replaces_the_one_before_and_a_removed_one_comes_back() {
    let mut daemon = Daemon::new().await;
    let (log, older) = (daemon.home.join("daemon.log"), daemon.home.join("daemon.log.1"));
    fs::write(&older, "oldest").unwrap();
    fs::write(&log, "x".repeat(LIMIT - 10)).unwrap();
    daemon.flags(&["--log", "daemon.log"]).start().await;
    assert_eq!(fs::read(&older).unwrap().len(), LIMIT - 10);
    assert!(fs::read_to_string(&log).unwrap().contains("listens on"));

    fs::remove_file(&log).unwrap();
    daemon.signal(Signal::TERM).await;
    assert!(fs::read_to_string(&log).unwrap().contains("stopping"));
    assert_eq!(daemon.log(), "");
}

#[tokio::test]
async fn a_log_that_cannot_be_written_is_named() {
    let arguments = ["daemon", "--no-relay", "--listen", "127.0.0.1:0", "--log", "."];
    run(&Daemon::new().await, &arguments).await.assert_refused("can't log to");
}
