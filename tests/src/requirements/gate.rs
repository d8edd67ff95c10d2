use super::*;
use crate::support::assert_has;

impl Board {
    async fn allow_card(&mut self, always: bool) -> Value {
        let card = self.client.take(json!({"type": "approval_request"})).await;
        self.call("approve", json!({"call_id": card["call_id"], "decision": "allow", "always": always})).await;
        card
    }
}

#[tokio::test]
async fn understanding_plan_and_work_follow_each_other_one_confirmation_each() {
    let mut it = Board::open().await;
    let project = it.add_project().await;
    it.refused("requirement_reply", json!({}), "give `cwd`").await;
    it.call("requirement_update", json!({"project": project})).await;
    let text = script("Keep it small", &[gate("think").then(say("I understand."))]);
    let replied = it.call("requirement_reply", json!({"text": text, "plan": true, "mode": "edits"})).await;
    it.session = replied["session"].as_str().unwrap().to_owned();
    let asked = it.daemon.model.request(Recorded::has_tools).await.user_messages().pop().unwrap();
    assert!(asked.starts_with("[需求 R-1]\nAdd a health check") && asked.contains("Keep it small"), "{asked}");
    let standing =
        json!({"session": it.session, "stage": "understand", "plan": true, "mode": "edits", "answered": false});
    it.until(json!({"status": "running", "gate": standing})).await;
    it.refused("requirement_confirm", json!({}), "wait for its turn").await;
    it.daemon.model.open("think");
    it.until(json!({"status": "confirm", "last_reply": "I understand.", "gate": {"answered": true}})).await;

    it.call("requirement_reply", json!({"text": script("No", &[say("Now I do.")])})).await;
    it.until(json!({"status": "confirm", "last_reply": "Now I do.", "gate": {"stage": "understand"}})).await;
    let planning = json!({"stage": "understand", "text": script("", &[write("early"), say("The plan.")])});
    assert_eq!(it.call("requirement_confirm", planning.clone()).await["stage"], "plan");
    it.until(json!({"status": "confirm", "last_reply": "The plan.", "gate": {"stage": "plan"}})).await;
    it.refused("requirement_confirm", planning, "another step").await;

    assert_eq!(it.call("requirement_confirm", json!({"text": script("", &[write("built")])})).await["stage"], "go");
    it.until(json!({"status": "review", "gate": null})).await;
    it.client.take(json!({"type": "approval_mode", "session": it.session, "mode": "auto-edit"})).await;
    assert!(it.made("built") && !it.made("early"));
    assert_eq!(it.client.row(&it.session).await["cwd"], json!(it.daemon.project));
}

#[tokio::test]
async fn no_mode_grant_card_subagent_or_command_gets_past_it() {
    let mut it = Board::open().await;
    it.call("command", json!({"input": "/sandbox full-access"})).await;
    it.call("set_approval_mode", json!({"mode": "manual"})).await;
    let turn = it.client.start(&it.session, &[bash("touch granted")]).await;
    it.allow_card(true).await;
    it.client.finish(&turn, "completed").await;
    it.call("set_approval_mode", json!({"mode": "plan"})).await;
    let turn = it.client.start(&it.session, &[tool("propose_plan", json!({"title": "Old", "plan": "Write."}))]).await;
    it.client.finish(&turn, "needs_input").await;
    it.begin(false).await;

    it.call("set_approval_mode", json!({"mode": "full-access"})).await;
    it.refused("command", json!({"input": "/plan approve full-access"}), "start gate").await;
    it.refused("session_tui", json!({"force": true}), "start gate").await;
    it.call("command", json!({"input": "/sandbox workspace-write"})).await;
    let refusal = "the sandbox stays read-only until the start gate is confirmed";
    it.client.take(json!({"type": "error", "message": refusal})).await;
    it.call("session_close", json!({})).await;
    it.call("session_open", json!({"options": {"approval_mode": "full-access"}})).await;
    it.client.transcript(&it.session).await;

    let helper =
        tool("spawn_agent", json!({"task_name": "a", "message": script("do", &[write("d"), escalate("touch e")])}));
    let steps = [bash("touch a"), write("b"), escalate("touch c"), helper, tool("wait_agent", json!({}))];
    let turn = it.client.start(&it.session, &steps).await;
    it.until(json!({"status": "approval"})).await;
    assert!(it.allow_card(true).await["scopes"].as_array().is_none_or(Vec::is_empty));
    let frames = json!(it.client.finish(&turn, "completed").await).to_string();
    assert!(
        frames.contains("Read-only file system") && frames.matches("Refused: the session is read-only").count() >= 4
    );
    assert_eq!(["a", "b", "c", "d", "e"].map(|name| it.made(name)), [false; 5]);

    // The grant and the sandbox that were chosen count again.
    it.call("requirement_unlink", json!({})).await;
    it.turn(&[bash("touch later")]).await;
    assert!(it.made("later"));
}

#[tokio::test]
async fn an_action_from_before_waits_and_one_from_behind_it_runs_read_only() {
    let mut it = Board::open().await;
    it.call("set_approval_mode", json!({"mode": "manual"})).await;
    it.call("unwatch", json!({})).await;
    it.turn(&[write("before")]).await;
    let before = it.client.take(json!({"type": "action_deferred"})).await["id"].take();
    it.call("requirement_begin", json!({"text": script("", &[bash("touch behind")])})).await;
    let behind = it.client.take(json!({"type": "action_deferred"})).await["id"].take();

    it.refused("decide_action", json!({"action": before, "decision": "allow"}), "stays open").await;
    it.call("decide_action", json!({"action": behind, "decision": "allow"})).await;
    it.client.take(json!({"type": "action_decided", "id": behind})).await;
    it.until(json!({"status": "approval", "gate": {"answered": true}})).await;
    it.call("item_close", json!({"kind": "action", "item": before})).await;
    it.until(json!({"status": "confirm"})).await;
    assert!(!it.made("before") && !it.made("behind"));

    it.call("requirement_update", json!({"state": "parked"})).await;
    it.call("item_reopen", json!({"kind": "action", "item": before})).await;
    it.call("decide_action", json!({"action": before, "decision": "allow"})).await;
    it.client.take(json!({"type": "action_decided", "id": before})).await;
    assert!(it.made("before"));
}

#[tokio::test]
async fn a_turn_from_before_is_held_from_its_next_call_and_answers_no_step() {
    let mut it = Board::open().await;
    let earlier = it.client.start(&it.session, &[gate("earlier").then(bash("touch early"))]).await;
    it.daemon.model.reached("earlier").await;
    it.call("requirement_begin", json!({"text": script("", &[gate("step")])})).await;
    it.daemon.model.open("earlier");
    it.client.finish(&earlier, "completed").await;
    it.daemon.model.reached("step").await;
    it.until(json!({"status": "running", "gate": {"answered": false}})).await;
    assert!(!it.made("early"));
}

#[tokio::test]
async fn a_begin_that_its_session_refuses_leaves_all_as_it_was() {
    let mut it = Board::open().await;
    let gone = it.daemon.home.join("gone");
    fs::create_dir(&gone).unwrap();
    it.session = it.client.session(&gone).await;
    it.call("session_close", json!({})).await;
    it.call("requirement_create", json!({"text": "Second"})).await;
    it.call("requirement_link", json!({"requirement": "R-2"})).await;
    fs::remove_dir_all(&gone).unwrap();
    it.refused("requirement_begin", json!({}), "gone").await;
    let rows = json!([{"sessions": [it.session]}, {"state": "idea", "sessions": [], "gate": null, "unsent": null}]);
    assert_has(&it.stored()["requirements"], rows);
}
