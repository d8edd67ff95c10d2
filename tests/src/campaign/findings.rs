//! What campaigns have found that takes a real full disk to show.

use std::fs;

use jucode_testkit::gate;
use serde_json::json;

use super::{disk::Disk, site::Site};

/// No page of memory, which is a block of this disk, is larger.
const BLOCK_BYTES: usize = 64 << 10;

#[tokio::test]
async fn a_queue_that_a_start_on_a_full_disk_left_waiting_runs_once_there_is_room() {
    let Some(disk) = Disk::or_run_with_one(8 << 20).await else { return };
    let Site { daemon, disk: Some(disk), .. } = &mut Site::build(Some(disk)).await else { unreachable!() };
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.start(&session, &[gate("never")]).await;
    let queued = client.start(&session, &[]).await;
    daemon.crash().await;
    let mut journal = fs::read(daemon.journal(&session)).unwrap();
    journal.resize(BLOCK_BYTES, b'\n');
    fs::write(daemon.journal(&session), journal).unwrap();
    disk.fill();

    daemon.start().await;
    let mut client = daemon.connect().await;
    jucode_testkit::eventually("the recovery fails", || daemon.log().contains("not recovered")).await;
    assert_eq!(client.call("session_list", json!({})).await["sessions"][0]["open"], false);
    disk.free();
    client.finish(&queued, "completed").await;
}
