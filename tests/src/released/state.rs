//! What each release stored opens whole. A record is its `~/.jucode`, and the answers that it gave from that.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use jucode_testkit::*;
use serde_json::{Value, json};

use super::{is_recording, records, use_everything::*};

/// Stands for the home in a record.
const HOME: &str = "/HOME";
/// Under `.jucode`: what belongs to one run, or names its model's port.
const UNRECORDED: [&str; 6] =
    ["run", "sandbox", "config.json", "daemon/address", "daemon/lock", "daemon/search.sqlite3"];

#[tokio::test]
async fn every_release_opens_whole() {
    let releases: Vec<_> =
        fs::read_dir(records()).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        open_whole(&release).await;
    }
}

#[tokio::test]
async fn this_version_can_be_recorded() {
    let mut daemon = Daemon::started().await;
    let (device, questions) = use_everything(&daemon).await;
    daemon.signal(Signal::TERM).await;
    daemon.start().await;
    let (mut client, mut answers) = (daemon.connect().await, Vec::new());
    for (op, fields) in questions {
        let answer = lasting(client.call(op, fields.clone()).await);
        answers.push(json!({"op": op, "fields": fields, "answer": answer}));
    }
    daemon.signal(Signal::TERM).await;

    let folder = if is_recording() { records() } else { daemon.project.clone() }.join(env!("CARGO_PKG_VERSION"));
    assert!(!folder.exists(), "{} is recorded already", env!("CARGO_PKG_VERSION"));
    let home = daemon.home.to_str().unwrap();
    copy(&daemon.home.join(".jucode"), &folder.join("state"), home, HOME);
    let expected = json!({"at": Timestamp::now().as_millisecond(), "device": device, "answers": answers});
    fs::write(folder.join("expected.json"), format!("{expected:#}\n").replace(home, HOME)).unwrap();
    open_whole(&folder).await;
}

async fn open_whole(release: &Path) {
    let mut daemon = Daemon::new().await;
    let (home, clock) = (daemon.home.to_str().unwrap().to_owned(), daemon.home.join("clock"));
    copy(&release.join("state"), &daemon.home.join(".jucode"), HOME, &home);
    let expected = fs::read_to_string(release.join("expected.json")).unwrap().replace(HOME, &home);
    let expected: Value = serde_json::from_str(&expected).unwrap();
    // Or its timers would be overdue.
    fs::write(&clock, (expected["at"].as_i64().unwrap() - Timestamp::now().as_millisecond()).to_string()).unwrap();
    daemon.env("JUCODE_CLOCK_FILE", clock).start().await;

    let mut client = daemon.connect_as(&expected["device"]).await.expect("the device is still paired");
    assert_eq!(client.hello["warnings"], json!([]));
    let mut local = daemon.connect().await;
    for asked in expected["answers"].as_array().unwrap() {
        let answer = local.call(asked["op"].as_str().unwrap(), asked["fields"].clone()).await;
        assert!(contains(&answer, &asked["answer"]), "{} gives {answer:#}\nand gave {asked:#}", release.display());
    }
    go_on(&daemon, &mut client).await;
}

/// Without what a copy changes: the request's id, and the times of files.
fn lasting(mut answer: Value) -> Value {
    fn drop_file_times(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                if fields.contains_key("session") {
                    fields.shift_remove("updated_at");
                }
                fields.values_mut().for_each(drop_file_times);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_file_times),
            _ => {}
        }
    }
    answer.as_object_mut().unwrap().shift_remove("id");
    drop_file_times(&mut answer);
    answer
}

/// Copies a state folder to another home.
fn copy(from: &Path, to: &Path, old_home: &str, new_home: &str) {
    let mut left = vec![PathBuf::new()];
    while let Some(path) = left.pop() {
        let source = from.join(&path);
        if source.is_dir() {
            let inner = fs::read_dir(source).unwrap().map(|entry| path.join(entry.unwrap().file_name()));
            left.extend(inner.filter(|path| !UNRECORDED.iter().any(|name| path == Path::new(name))));
            continue;
        }
        let bytes = fs::read(source).unwrap();
        let moved = str::from_utf8(&bytes).map_or(bytes.clone(), |text| text.replace(old_home, new_home).into());
        fs::create_dir_all(to.join(&path).parent().unwrap()).unwrap();
        fs::write(to.join(&path), moved).unwrap();
    }
}
