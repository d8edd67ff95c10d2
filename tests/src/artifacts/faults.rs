//! Full disks, crashes and damage.

use super::*;
use crate::sessions::append;

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_keeps_what_fits_says_what_does_not_and_leaves_nothing_over() {
    use crate::sessions::limit_file_size;
    let mut lab = Lab::new().await;
    let first = lab.python(&write("first", "1")).await.remove(0);
    let comment = lab.pin(&first, "Mind this", json!(null)).await;

    // The kernel has started, so its own writes go on.
    limit_file_size(&lab.daemon, Some(1 << 20));
    let code = "with open('large', 'w') as f: f.write('x' * 2_000_000)\n".to_owned() + &write("small", "2");
    assert_like(&lab.python(&code).await, json!([{"path": "small"}]));
    assert!(lab.notebook().await.contains("large is not kept as an artifact"));

    // Now it is the log that has no room.
    append(&lab.shelf().join("log.jsonl"), &"\n".repeat(1 << 20));
    assert_like(&lab.python(&write("unnamed", "3")).await, json!([]));
    assert!(lab.notebook().await.contains("files are not kept as artifacts"));
    assert_eq!(lab.kept_bytes(), [sha256("1"), sha256("2")]);

    limit_file_size(&lab.daemon, Some(1));
    lab.refused("comment_pin", json!({"version": first["version"], "text": "x"}), "unavailable", "").await;
    lab.refused("user_message", json!({"content": "x", "dedupe_key": "k", "comments": [comment]}), "unavailable", "")
        .await;

    limit_file_size(&lab.daemon, None);
    assert_like(&lab.list("comments").await, json!([{"state": "pinned"}]));
    assert_like(&lab.python(&code).await, json!([{"path": "large", "number": 1}, {"path": "small", "number": 1}]));
}

#[tokio::test]
async fn what_a_crash_left_of_a_capture_is_never_listed_and_is_cleared_away() {
    let mut lab = Lab::new().await;
    let first = lab.python(&write("a", "1")).await.remove(0);
    let shelf = lab.shelf();
    fs::write(shelf.join("incoming"), "half a cop").unwrap();
    fs::write(shelf.join(sha256("stray")), "stray").unwrap();
    append(&shelf.join("log.jsonl"), r#"{"kind":"captured","cell":"#);

    lab.crash_and_restart().await;
    assert_eq!(lab.list("versions").await, [first]);
    assert_like(&lab.python(&write("a", "2")).await, json!([{"number": 2}]));
    assert_eq!(lab.kept_bytes(), [sha256("1"), sha256("2")]);
}

#[tokio::test]
async fn a_damaged_line_hides_its_own_versions_alone_and_their_bytes_stay() {
    let mut lab = Lab::new().await;
    let hidden = lab.python(&write("a", "1")).await.remove(0);
    lab.python(&write("b", "2")).await;
    let log = lab.shelf().join("log.jsonl");
    fs::write(&log, fs::read_to_string(&log).unwrap().replacen('{', "?", 1)).unwrap();

    lab.crash_and_restart().await;
    lab.python(&write("c", "3")).await;
    assert_like(&lab.list("versions").await, json!([{"path": "b"}, {"path": "c"}]));
    fs::write(&log, fs::read_to_string(&log).unwrap().replacen('?', "{", 1)).unwrap();
    assert_eq!(lab.read(&hidden).await, b"1");
}
