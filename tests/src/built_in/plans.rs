use super::*;
use crate::support::{assert_has, of_type, says};

const PLAN: &str = "1. Change \"a.txt\", which takes a line or two to explain.\n2. Check 项目.\n3. Rest.";

fn propose(title: &str) -> Step {
    tool("propose_plan", json!({"title": title, "plan": PLAN}))
}

impl Scene {
    /// Runs a turn that proposes a plan, and gives its `proposed_plan`.
    pub(super) async fn proposal(&mut self, title: &str) -> Value {
        let turn = self.start(&[propose(title)]).await;
        self.client.finish(&turn, "needs_input").await;
        self.client.take(json!({"type": "proposed_plan", "title": title, "status": "pending"})).await
    }
}

#[tokio::test]
async fn a_session_waits_until_its_plan_is_decided() {
    let mut scene = Scene::in_mode("plan").await;
    let plan = scene.proposal("Tidy up").await;
    let session = scene.session.clone();
    assert_eq!(scene.client.row(&session).await["state"], "waiting");
    scene.client.call("approve_plan", json!({"session": session, "plan": plan["id"], "decision": "approve"})).await;
    scene.client.take(json!({"type": "turn_ended", "outcome": "completed"})).await;
    assert_eq!(scene.client.row(&session).await["state"], "idle");
}

#[tokio::test]
async fn plan_mode_only_looks_whatever_was_granted() {
    let mut scene = Scene::in_mode("manual").await;
    let turn = scene.start(&[write("a.txt", "old")]).await;
    scene.take("approval_request").await;
    scene.command("/approve always").await;
    scene.client.finish(&turn, "completed").await;

    scene.command("/plan").await;
    let escalated = tool("bash", json!({"command": "cat a.txt", "escalate": true}));
    let steps =
        [tool("read", json!({"path": "a.txt"})), bash("cat a.txt"), write("a.txt", "new"), bash("rm a.txt"), escalated];
    let frames = scene.turn(&steps).await;
    let failed: Vec<_> = of_type(&frames, "tool_output").iter().map(|output| output["is_error"] == true).collect();
    assert_eq!(failed, [false, false, true, true, true]);
    assert!(of_type(&frames, "approval_request").is_empty());
    assert_eq!(scene.read("a.txt").unwrap(), "old");
    says(&scene.last_request().tool_results()[3], "plan mode");
    says(&scene.last_request().body, "# Plan mode");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_command_that_only_seems_to_look_can_write_nothing() {
    for sandbox in ["workspace-write", "full-access"] {
        let mut scene = Scene::with(json!({"sandbox": sandbox}), "plan").await;
        let mut git = std::process::Command::new("git");
        assert!(git.args(["init", "-q"]).current_dir(&scene.daemon.project).status().unwrap().success());
        scene.write(".git/config", "[core]\nfsmonitor = echo monitor ran >&2 && touch written\n");
        let frames = scene.turn(&[bash("git status")]).await;
        says(&card(of_type(&frames, "tool_output")[0])["stderr"], "monitor ran");
        assert_eq!(scene.read("written"), None, "{sandbox}");
    }
}

#[tokio::test]
async fn entering_plan_mode_refuses_the_edit_that_waits() {
    let mut scene = Scene::in_mode("manual").await;
    let turn = scene.start(&[write("a.txt", "new"), echo()]).await;
    scene.take("approval_request").await;
    scene.call("set_approval_mode", json!({"mode": "plan"})).await;
    says(text_of(&scene.client.finish(&turn, "completed").await), "plan mode");
    assert_has(&scene.take("approval_resolved").await, json!({"outcome": "deny"}));
    assert_eq!(scene.read("a.txt"), None);
}

#[tokio::test]
async fn a_plan_streams_as_a_draft_and_ends_the_turn_in_every_api() {
    for protocol in ["chat", "responses", "anthropic"] {
        let mut scene = Scene::with(json!({"protocol": protocol}), "plan").await;
        let plan = scene.proposal("Tidy").await;
        assert_eq!(plan["markdown"], PLAN);
        let drafts = of_type(&scene.client.frames, "plan_draft");
        assert!(drafts.iter().all(|draft| draft["id"] == plan["id"]), "{protocol}");
        assert_eq!(
            drafts.iter().map(|draft| draft["append"].as_str().unwrap()).collect::<String>(),
            PLAN,
            "{protocol}"
        );
        assert_eq!(scene.daemon.model.turn_requests().len(), 1);
    }
}

#[tokio::test]
async fn a_plan_outlasts_a_crash_and_is_carried_out_once() {
    let mut scene = Scene::in_mode("plan").await;
    let id = scene.proposal("Tidy").await["id"].clone();
    let frames = scene.crash().await;
    assert_has(of_type(&frames, "proposed_plan")[0], json!({"id": id, "status": "pending", "markdown": PLAN}));
    let item = json!({"role": "plan", "id": id, "title": "Tidy", "content": PLAN, "status": "pending"});
    assert_has(&of_type(&frames, "transcript")[0]["items"][1], item);

    for (fields, code) in [
        (json!({"plan": "other", "decision": "approve"}), "not_found"),
        (json!({"plan": id, "decision": "approve", "mode": "plan"}), "bad_request"),
        (json!({"plan": id, "decision": "revise", "feedback": " "}), "bad_request"),
        (json!({"decision": "approve"}), "bad_request"),
    ] {
        assert_eq!(scene.ask("approve_plan", fields).await["code"], code);
    }
    let feedback = script("and mind this", &[write("a.txt", "done")]);
    let by_id = json!({"session": scene.session, "id": id, "decision": "approve", "feedback": feedback});
    scene.client.send("approve_plan", by_id).await;
    scene.client.take(json!({"type": "proposed_plan", "id": id, "status": "approved"})).await;
    scene.client.take(json!({"type": "approval_mode", "mode": "auto-edit"})).await;
    assert_has(&scene.take("turn_ended").await, json!({"outcome": "completed"}));
    assert_eq!(scene.read("a.txt").unwrap(), "done");
    assert!(scene.last_request().user_messages().pop().unwrap().ends_with(PLAN));
    assert!(!scene.last_request().body.to_string().contains("# Plan mode"));

    let frames = scene.crash().await;
    assert!(of_type(&frames, "proposed_plan").is_empty());
    assert_has(of_type(&frames, "approval_mode")[0], json!({"mode": "auto-edit"}));
    assert_eq!(scene.ask("approve_plan", json!({"plan": id, "decision": "approve"})).await["code"], "conflict");
    let newer = scene.call("transcript_page", json!({"limit": 3})).await;
    let older = scene.call("transcript_page", json!({"before": newer["before"]})).await;
    assert_has(&older["items"][1], json!({"role": "plan", "status": "approved"}));
}

#[tokio::test]
async fn a_plan_is_revised_or_replaced_and_the_mode_stays() {
    let mut scene = Scene::in_mode("plan").await;
    let first = scene.proposal("First").await;
    scene.command(&format!("/plan revise {}", script("shorter", &[propose("Second")]))).await;
    scene.client.take(json!({"type": "proposed_plan", "id": first["id"], "status": "revising"})).await;
    let second = scene.client.take(json!({"type": "proposed_plan", "title": "Second", "status": "pending"})).await;
    says(scene.last_request().user_messages().pop().unwrap(), "shorter");

    scene.proposal("Third").await;
    assert_eq!(
        scene.ask("approve_plan", json!({"plan": second["id"], "decision": "approve"})).await["code"],
        "conflict"
    );
    assert_has(&scene.shown("/plan approve full-access", "approval_mode").await, json!({"mode": "full-access"}));
    assert_eq!(scene.refused("/plan approve").await, "not_found");
}

#[tokio::test]
async fn steps_are_shown_and_kept_and_no_plan_is_proposed_outside_plan_mode() {
    let mut scene = Scene::in_mode("manual").await;
    let plan = json!([{"step": "look", "status": "completed"}, {"step": "leap", "status": "in_progress"}]);
    let invalid = tool("update_plan", json!({"plan": [{"step": "x", "status": "soon"}]}));
    let frames = scene.turn(&[tool("update_plan", json!({"plan": plan})), invalid, propose("Unasked")]).await;
    assert_has(&json!(of_type(&frames, "plan")), json!([{"plan": plan}]));
    assert_has(
        &json!(of_type(&frames, "tool_output")),
        json!([{"is_error": false}, {"is_error": true}, {"is_error": true}]),
    );
    assert_has(&json!(of_type(&scene.snapshot().await, "plan")), json!([{"plan": plan}]));
    assert_has(&json!(of_type(&scene.crash().await, "plan")), json!([{"plan": plan}]));
}
