use super::subagents::{spawn, wait};
use super::*;
use crate::support::{assert_has, of_type, says};

impl Scene {
    /// Runs a turn whose text is also its dedupe key.
    async fn say(&mut self, text: &str) {
        let admitted = self.call("user_message", json!({"content": text, "dedupe_key": text})).await;
        self.client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;
    }

    async fn id_of(&mut self, label: &str) -> String {
        let tree = self.shown("/tree", "tree_view").await;
        let node =
            tree["nodes"].as_array().unwrap().iter().find(|node| node["label"].as_str().unwrap().starts_with(label));
        node.unwrap()["id"].as_str().unwrap().to_owned()
    }

    /// The messages and branch names of the transcript that a command sends.
    async fn moved(&mut self, input: &str) -> Vec<String> {
        outline(&self.shown(input, "transcript").await["items"])
    }
}

fn outline(items: &Value) -> Vec<String> {
    let items = items.as_array().unwrap().iter().filter(|item| item["role"] == "user" || item["role"] == "branch");
    items.map(|item| item["content"].as_str().or(item["label"].as_str()).unwrap().to_owned()).collect()
}

#[tokio::test]
async fn rewinding_sets_turns_aside_and_loses_nothing() {
    let mut scene = Scene::in_mode("manual").await;
    for text in ["one", "two\nin two lines", "three"] {
        scene.say(text).await;
    }
    let items = scene.shown("/rewind", "checkpoint_view").await["items"].clone();
    assert_has(&items, json!([{"label": "one"}, {"label": "two", "detail": "2 requests back"}, {"label": "three"}]));
    assert_eq!(scene.moved(&format!("/rewind {}", items[1]["id"].as_str().unwrap())).await, ["one"]);
    assert_has(&scene.take("fill_input").await, json!({"content": "two\nin two lines"}));
    scene.say("other").await;
    assert_eq!(scene.last_request().user_messages(), ["one", "other"]);

    let frames = scene.crash().await;
    assert_eq!(outline(&of_type(&frames, "transcript")[0]["items"]), ["one", "other"]);
    let newer = scene.call("transcript_page", json!({"limit": 2})).await;
    let older = scene.call("transcript_page", json!({"before": newer["before"]})).await;
    assert_eq!([outline(&older["items"]), outline(&newer["items"])], [["one"], ["other"]]);
    assert_has(
        &scene.call("user_message", json!({"content": "three", "dedupe_key": "three"})).await,
        json!({"duplicate": true}),
    );
    says(scene.shown("/usage", "info").await["message"].as_str().unwrap(), "Turns: 4\nModel requests: 4");

    let (one, two, three) = (&items[0]["id"], &items[1]["id"], items[2]["id"].as_str().unwrap());
    let nodes = json!([{"parent_id": null}, {"parent_id": one}, {"parent_id": two, "active": false}, {"parent_id": one, "active": true}]);
    assert_has(&scene.shown("/tree", "tree_view").await["nodes"], nodes);
    assert_eq!(scene.refused(&format!("/rewind {three}")).await, "not_found");
    scene.command(&format!("/checkout {three}")).await;
    scene.say("four").await;
    assert_eq!(scene.last_request().user_messages(), ["one", "two\nin two lines", "three", "four"]);
    assert!(scene.moved(&format!("/rewind {}", one.as_str().unwrap())).await.is_empty());
    scene.say("anew").await;
    assert_eq!(scene.last_request().user_messages(), ["anew"]);
}

#[tokio::test]
async fn named_branches_are_taken_up_where_they_were_left() {
    let mut scene = Scene::in_mode("manual").await;
    scene.say("base").await;
    assert_eq!(scene.moved("/fork idea").await, ["base", "idea"]);
    scene.say("try").await;
    assert_eq!(scene.moved("/checkout main").await, ["base"]);
    scene.say("steady").await;
    assert_eq!(scene.moved("/fork").await, ["base", "steady", "fork-1"]);
    assert_eq!(scene.moved("/checkout idea").await, ["base", "idea", "try"]);
    assert_eq!(scene.moved("/checkout main").await, ["base", "steady"]);
    for (input, code) in [("/fork idea", "conflict"), ("/fork 12", "bad_request"), ("/checkout nowhere", "not_found")] {
        assert_eq!(scene.refused(input).await, code);
    }

    scene.start(&[say("so far").then(gate("never"))]).await;
    scene.client.take(json!({"type": "assistant_delta", "delta": "so far"})).await;
    let base = scene.id_of("base").await;
    for input in ["/fork late", "/checkout idea", &format!("/rewind {base}")] {
        assert_eq!(scene.refused(input).await, "conflict");
    }
    let shown = scene.shown("/transcript", "transcript").await;
    assert_has(shown["items"].as_array().unwrap().last().unwrap(), json!({"content": "so far"}));
}

#[tokio::test]
async fn a_checkpoint_of_one_branch_is_never_used_on_another_and_grants_hold_on_all() {
    let mut scene = Scene::in_mode("manual").await;
    scene.say("shared").await;
    let turn = scene.start(&[write("a.txt", "only-left")]).await;
    scene.take("approval_request").await;
    scene.command("/approve always").await;
    scene.client.finish(&turn, "completed").await;
    scene.command("/compact").await;
    scene.take("compaction_end").await;
    let left = scene.id_of("please").await;
    scene.command(&format!("/rewind {left}")).await;
    scene.turn(&[write("b.txt", "only-right")]).await;
    let sees = |scene: &Scene| {
        ["shared", "only-left", "only-right"].map(|it| scene.last_request().body.to_string().contains(it))
    };
    assert_eq!(sees(&scene), [true, false, true]);

    scene.command("/compact").await;
    scene.take("compaction_end").await;
    scene.command(&format!("/checkout {left}")).await;
    scene.say("back").await;
    assert_eq!(sees(&scene), [true, true, false]);
}

#[tokio::test]
async fn steps_subagents_and_a_waiting_plan_belong_to_their_branch() {
    let mut scene = Scene::in_mode("plan").await;
    scene.say("base").await;
    scene.command("/fork work").await;
    scene
        .turn(&[tool("update_plan", json!({"plan": [{"step": "s", "status": "pending"}]})), spawn("a", &[]), wait()])
        .await;
    let approval = json!({"plan": scene.proposal("Tidy").await["id"], "decision": "approve"});
    let shown = |frames: Vec<Value>| ["plan", "agent_runs", "proposed_plan"].map(|kind| of_type(&frames, kind).len());

    assert_eq!(scene.shown("/checkout main", "plan").await["plan"], json!([]));
    assert_eq!(scene.ask("approve_plan", approval.clone()).await["code"], "not_found");
    assert_eq!(shown(scene.crash().await), [0; 3]);
    assert_has(&scene.shown("/checkout work", "proposed_plan").await, json!({"status": "pending"}));
    assert_eq!(shown(scene.crash().await), [1; 3]);

    scene.call("approve_plan", approval.clone()).await;
    scene.take("turn_ended").await;
    let approving = scene.id_of("I approve").await;
    scene.command(&format!("/rewind {approving}")).await;
    assert_eq!(scene.ask("approve_plan", approval).await["code"], "conflict");
}

#[tokio::test]
async fn help_and_the_list_have_every_command_and_each_is_answered() {
    let mut scene = Scene::in_mode("manual").await;
    let list = scene.take("command_list").await;
    let listed: Vec<_> =
        list["commands"].as_array().unwrap().iter().map(|it| it["command"].as_str().unwrap()).collect();
    let specified = "/help /model /compact /unpin /ack /context /usage /transcript /tree /fork /checkout /rewind /approve \
                     /plan /sandbox /mcp /skills /trust /quit";
    let help = scene.shown("/help", "info").await;
    assert_eq!(listed.len(), specified.split(' ').count(), "{listed:?}");
    for command in specified.split(' ') {
        assert!(listed.contains(&command), "{command}");
        says(help["message"].as_str().unwrap(), &format!("\n{command} "));
        scene.ask("command", json!({"input": command})).await;
    }
    scene.take("session_closed").await;
    assert!(!json!(scene.client.frames).to_string().contains("unknown command"));
}
