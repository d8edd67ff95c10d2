use super::*;
use crate::support::{assert_has, of_type, says};

/// Thirty numbered lines, of which these are changed.
fn text(changed: &[usize]) -> String {
    (0..30).map(|at| if changed.contains(&at) { format!("new {at}\r\n") } else { format!("line {at}.\r\n") }).collect()
}

fn replace(changed: &[usize]) -> Step {
    let edit = |at| json!({"oldText": format!("line {at}."), "newText": format!("new {at}")});
    tool("str_replace", json!({"path": "a.txt", "edits": changed.iter().map(edit).collect::<Vec<_>>()}))
}

#[tokio::test]
async fn only_the_chosen_hunks_are_made_and_a_bad_answer_changes_nothing() {
    let mut scene = Scene::in_mode("manual").await;
    scene.write("a.txt", &text(&[]));
    let turn = scene.start(&[replace(&[1, 14, 29]), echo()]).await;
    let request = scene.take("approval_request").await;
    assert_has(
        &request["hunks"],
        json!([{"id": "h1", "file": "a.txt"}, {"header": "@@ -12,7 +12,7 @@"}, {"id": "h3"}]),
    );
    assert_has(&request["hunks"][2]["lines"], json!([" line 26.", " line 27.", " line 28.", "-line 29.", "+new 29"]));
    says(&request["diff"], "+++ b/a.txt");

    for mut answer in [
        json!({"decision": "allow", "hunks": ["h1", "h9"]}),
        json!({"decision": "allow", "hunks": []}),
        json!({"decision": "allow", "hunks": ["h1"], "always": true}),
        json!({"decision": "deny", "hunks": ["h1"]}),
    ] {
        answer["call_id"] = request["call_id"].clone();
        assert_eq!(scene.ask("approve", answer).await["code"], "bad_request");
    }
    scene.call("approve", json!({"call_id": request["call_id"], "decision": "allow", "hunks": ["h3", "h1"]})).await;
    let frames = scene.client.finish(&turn, "completed").await;
    assert_eq!(scene.read("a.txt").unwrap(), text(&[1, 29]));
    let made = card(of_type(&frames, "tool_output")[0]);
    assert_has(&made, json!({"applied_hunks": ["h1", "h3"], "rejected_hunks": ["h2"]}));
    assert!(!made["diff"].to_string().contains("new 14"));
    let told = text_of(&frames);
    assert!(told.contains("rejected") && told.contains("+new 14") && !told.contains("+new 29"), "{told}");
}

#[tokio::test]
async fn a_file_that_changed_while_a_person_decided_is_never_clobbered() {
    let mut scene = Scene::in_mode("manual").await;
    for (edit, answer, expected) in [
        (replace(&[1, 29]), "/approve --hunks h1", vec![14]),
        (write("a.txt", &text(&[1, 29])), "/approve allow", vec![14]),
        (replace(&[1, 29]), "/approve", vec![1, 14, 29]),
    ] {
        scene.write("a.txt", &text(&[]));
        let turn = scene.start(&[edit, echo()]).await;
        scene.take("approval_request").await;
        scene.write("a.txt", &text(&[14]));
        scene.command(answer).await;
        let told = text_of(&scene.client.finish(&turn, "completed").await);
        assert_eq!(scene.read("a.txt").unwrap(), text(&expected));
        assert_eq!(told.contains("changed while this edit waited"), expected.len() == 1, "{told}");
    }
}

#[tokio::test]
async fn the_command_answers_cards_and_deferred_actions() {
    let mut scene = Scene::in_mode("manual").await;
    assert_eq!(scene.refused("/approve").await, "not_found");
    let turn = scene.start(&[bash("touch denied"), write("a.txt", "later")]).await;
    let request = scene.take("approval_request").await;
    assert_eq!(request["hunks"], Value::Null);
    assert_eq!(scene.refused("/approve --hunks h1").await, "bad_request");
    assert_eq!(scene.refused("/approve deny it now").await, "bad_request");
    scene.command(&format!("/approve {} deny", request["call_id"].as_str().unwrap())).await;
    scene.take("approval_request").await;
    scene.call("unwatch", json!({})).await;
    scene.client.finish(&turn, "completed").await;
    scene.command("/approve").await;
    scene.take("action_decided").await;
    assert_eq!((scene.read("denied"), scene.read("a.txt")), (None, Some("later".into())));
}
