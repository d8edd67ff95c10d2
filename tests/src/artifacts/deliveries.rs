//! What a turn hands over.

use jucode_testkit::{fail, gate, say};

use super::*;

fn delivered(frames: &[Value]) -> Vec<Value> {
    frames.iter().filter(|frame| frame["type"] == "delivered").cloned().collect()
}

#[tokio::test]
async fn a_completed_turn_delivers_the_last_version_of_each_file_that_its_cells_left() {
    let mut lab = Lab::new().await;
    lab.python(&write("mine.txt", "a person's")).await;
    let steps = [
        cell(&(write("report.md", "draft") + &write("scratch", "x"))),
        cell(&(write("report.md", "final") + "import os; os.remove('scratch')")),
        say("Done."),
    ];
    let execution = lab.client.start(&lab.session, &steps).await;
    let announced = lab.client.take(json!({"type": "delivered"})).await;
    let link = json!({"path": "report.md", "size": 5, "sha256": sha256("final")});
    assert_like(std::slice::from_ref(&announced), json!([{"execution_id": execution, "links": [link]}]));

    // What was announced is on disk, with the reply and the turn's end.
    lab.crash_and_restart().await;
    let same = json!([{"delivery_id": announced["delivery_id"], "links": announced["links"]}]);
    assert_like(&lab.list("deliveries").await, same.clone());
    assert_eq!(lab.client.transcript(&lab.session).await.last().unwrap()["content"], "Done.");
    assert_eq!(lab.client.row(&lab.session).await["state"], "idle");
    let request = format!("GET {}", announced["links"][0]["url"].as_str().unwrap());
    let download = lab.daemon.http(&request, &[&format!("Authorization: Bearer {}", lab.daemon.token())], "").await;
    assert_eq!((download.status, download.body.as_str()), (200, "final"));

    assert_like(&delivered(&lab.client.turn(&lab.session, &[say("No cell.")]).await), json!([]));
    let failing = lab.client.start(&lab.session, &[cell(&write("half.txt", "x")), fail(400)]).await;
    lab.client.finish(&failing, "failed").await;
    assert_like(&lab.list("deliveries").await, same);
}

#[tokio::test]
async fn a_submitted_output_delivers_too() {
    let mut lab = Lab::new().await;
    let frames =
        lab.client.turn(&lab.session, &[cell(&(write("a.txt", "x") + "host.submit_output('see a.txt')"))]).await;
    assert_like(&delivered(&frames), json!([{"links": [{"path": "a.txt"}]}]));
}

#[tokio::test]
async fn a_version_that_fails_its_check_is_never_linked_or_served() {
    let mut lab = Lab::new().await;
    let code = write("a.txt", "whole") + &write("b.txt", "fine");
    let execution = lab.client.start(&lab.session, &[cell(&code), gate("captured").then(say("Done."))]).await;
    lab.daemon.model.reached("captured").await;
    fs::write(lab.shelf().join(sha256("whole")), "wh0le").unwrap();
    lab.daemon.model.open("captured");

    let frames = lab.client.finish(&execution, "failed").await;
    let error = frames.iter().find(|frame| frame["type"] == "error").unwrap()["message"].as_str().unwrap();
    assert!(error.contains("not delivered: the kept copy of a.txt, version 1, is damaged"), "{error}");
    assert!(delivered(&frames).is_empty() && lab.list("deliveries").await.is_empty());
    let damaged = lab.list("versions").await.remove(0);
    assert_eq!(
        lab.client.refusal("artifact_read", json!({"version": damaged["version"]})).await["code"],
        "unavailable"
    );

    // Writing the same bytes again mends the copy.
    let frames = lab.client.turn(&lab.session, &[cell(&code)]).await;
    assert_like(&delivered(&frames), json!([{"links": [{"version": damaged["version"]}, {"path": "b.txt"}]}]));
    assert_eq!(lab.read(&damaged).await, b"whole");
}
