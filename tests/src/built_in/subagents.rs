use super::*;
use crate::support::{assert_has, of_type, says};

pub(super) fn spawn(name: &str, steps: &[Step]) -> Step {
    tool("spawn_agent", json!({"task_name": name, "message": script(&format!("task-{name}"), steps)}))
}

pub(super) fn wait() -> Step {
    tool("wait_agent", json!({}))
}

impl Scene {
    async fn runs(&mut self) -> Value {
        self.answer("agent_runs", json!({}), "agent_runs").await["agents"].clone()
    }

    /// The latest request of the subagent with this name.
    fn request_of(&self, name: &str) -> Recorded {
        let is_its = |request: &Recorded| request.user_messages()[0].starts_with(&format!("task-{name} "));
        self.daemon.model.turn_requests().into_iter().rfind(is_its).unwrap()
    }
}

#[tokio::test]
async fn subagents_work_side_by_side_and_only_their_reports_come_back() {
    let mut scene =
        Scene::with(json!({"subagent_models": [{"name": "small", "description": "for chores"}]}), "auto-edit").await;
    let chore = script("task-b", &[gate("both").then(say("report of b"))]);
    let b = tool("spawn_agent", json!({"task_name": "b", "message": chore, "model": "small"}));
    let a = spawn("a", &[gate("a").then(repeat("mutter", 2)).then(write("a.txt", "by a")), say("report of a")]);
    let turn = scene.start(&[a.then(b), wait(), echo()]).await;
    scene.daemon.model.reached("a").await;
    scene.daemon.model.reached("both").await;
    assert_has(
        &of_type(&scene.snapshot().await, "agent_runs")[0]["agents"],
        json!([{"state": "running"}, {"state": "running"}]),
    );
    ["a", "both"].into_iter().for_each(|gate| scene.daemon.model.open(gate));
    let frames = scene.client.finish(&turn, "completed").await;

    assert_eq!(text_of(&frames), "`a` (completed):\nreport of a\n\n`b` (completed):\nreport of b");
    assert_eq!(scene.read("a.txt").unwrap(), "by a");
    assert!(!scene.last_request().body.to_string().contains("muttermutter"));
    says(&scene.last_request().body, "`small` for chores");
    assert_eq!(scene.request_of("b").body["model"], "small");
    assert_eq!(scene.request_of("a").user_messages().len(), 1);
    let ends = of_type(&frames, "subagent_lifecycle");
    assert!(
        ends.iter().any(|end| contains(end, &json!({"label": "b", "status": "completed", "message": "report of b"})))
    );
    says(&scene.shown("/usage", "info").await["message"], &format!("Input tokens: {}", 6 * USAGE.input));
    let ledger = fs::read_to_string(scene.daemon.state().join("usage.jsonl")).unwrap();
    assert_has(&serde_json::from_str(&ledger).unwrap(), json!({"requests": 6, "input_tokens": 6 * USAGE.input}));

    let frames = scene.crash().await;
    assert!(!of_type(&frames, "transcript")[0].to_string().contains("muttermutter"));
    let runs = &of_type(&frames, "agent_runs")[0]["agents"];
    let a = json!({"label": "a", "state": "completed", "result": "report of a", "tool_calls": 1, "tokens": 220});
    assert_has(runs, json!([a, {"model": "small"}]));
    let own = scene.answer("subagent_transcript", json!({"agent_id": runs[0]["id"]}), "subagent_transcript").await;
    let items = json!([{"role": "user"}, {"content": "muttermutter"}, {"name": "write", "running": false}, {"content": "report of a"}]);
    assert_has(&own["items"], items);
    let unknown = scene.answer("subagent_transcript", json!({"agent_id": "x"}), "subagent_transcript").await;
    says(&unknown["error"], "no subagent");
}

#[tokio::test]
async fn a_subagent_s_calls_follow_the_session_s_mode_as_it_changes() {
    let mut scene = Scene::in_mode("manual").await;
    let work = [
        write("asked", "1"),
        write("let through", "2"),
        gate("plan").then(write("refused", "3")),
        gate("alone").then(write("deferred", "4")),
    ];
    let turn = scene.start(&[spawn("a", &work), wait()]).await;
    let (agent, request) =
        (scene.take("subagent_lifecycle").await["path"].clone(), scene.take("approval_request").await);
    assert_has(&request, json!({"subagent_id": agent, "summary": "asked"}));
    scene.call("approve", json!({"call_id": request["call_id"], "decision": "allow"})).await;
    scene.take("approval_request").await;
    for (mode, gate) in [("auto-edit", "plan"), ("plan", "alone")] {
        scene.call("set_approval_mode", json!({"mode": mode})).await;
        if mode == "plan" {
            scene.daemon.model.open("plan");
        }
        scene.daemon.model.reached(gate).await;
    }
    scene.call("set_approval_mode", json!({"mode": "manual"})).await;
    scene.call("unwatch", json!({})).await;
    scene.daemon.model.open("alone");
    scene.client.finish(&turn, "completed").await;
    let written = ["asked", "let through", "refused", "deferred"].map(|path| scene.read(path).is_some());
    assert_eq!(written, [true, true, false, false]);

    let action = scene.take("action_deferred").await;
    assert_has(&action, json!({"subagent_id": agent}));
    scene.call("decide_action", json!({"action": action["id"], "decision": "allow"})).await;
    scene.take("action_decided").await;
    assert_eq!(scene.read("deferred").unwrap(), "4");
}

#[tokio::test]
async fn a_subagent_is_told_more_closed_or_stopped_with_its_turn() {
    let mut scene = Scene::in_mode("full-access").await;
    let more = |target| tool("send_message", json!({"target": target, "message": script("more", &[say("second")])}));
    let steps = [
        spawn("a", &[say("first")])
            .then(spawn("b", &[stall()]))
            .then(spawn("c", &[stall()]))
            .then(spawn("d", &[fail(400)])),
        tool("wait_agent", json!({"targets": ["a", "d"]})),
        more("a"),
        tool("wait_agent", json!({"targets": ["a"]})),
        tool("wait_agent", json!({"timeout_ms": 1})),
        tool("close_agent", json!({"target": "b"})),
        more("b"),
        more("nobody"),
        tool("list_agents", json!({})),
    ];
    scene.turn(&steps).await;
    let main = scene.daemon.model.turn_requests().into_iter().rfind(|it| it.user_messages()[0].starts_with("please"));
    let told = &main.unwrap().tool_results()[4..];
    let expected = [
        "first\n\n`d` (failed):\n",
        "will read it",
        "`a` (completed):\nsecond",
        "`b` (running)\n\n`c` (running)",
        "`b` (stopped)",
        "has been closed",
        "no subagent `nobody`",
        "`a` (completed)\n\n`b` (stopped)\n\n`c` (running)",
    ];
    assert_eq!(told.len(), expected.len());
    told.iter().zip(expected).for_each(|(told, words)| says(told, words));
    assert_eq!(scene.request_of("a").user_messages().len(), 2);
    let runs = scene.runs().await;
    assert_has(&runs, json!([{"result": "second"}, {"state": "stopped"}, {"state": "stopped"}, {"state": "failed"}]));
    says(&runs[3]["error"], "scripted failure");
    scene.daemon.model.idle().await;
}

#[tokio::test]
async fn subagents_are_bounded_in_depth_number_and_model() {
    let mut scene = Scene::in_mode("full-access").await;
    let deepest = [spawn("c", &[]), echo()];
    let frames = scene.turn(&[spawn("a", &[spawn("b", &deepest), wait(), echo()]), wait(), echo()]).await;
    says(text_of(&frames), "no tool `spawn_agent`");
    let offers = |name, tool: &str| scene.request_of(name).body["tools"].to_string().contains(&format!("\"{tool}\""));
    assert_eq!(
        [offers("a", "spawn_agent"), offers("b", "spawn_agent"), offers("a", "propose_plan")],
        [true, false, false]
    );

    let costly = tool("spawn_agent", json!({"task_name": "x", "message": "m", "model": "costly"}));
    let crowd = ["0", "0", "1", "2", "3", "4", "5", "6"]
        .into_iter()
        .fold(costly, |all, name| all.then(spawn(name, &[stall()])));
    let frames = scene.turn(&[crowd]).await;
    let errors: Vec<_> = of_type(&frames, "tool_output").into_iter().filter(|it| it["is_error"] == true).collect();
    assert_eq!(errors.len(), 3);
    errors
        .iter()
        .zip(["`model` must", "already", "6 subagents are running"])
        .for_each(|(error, words)| says(error, words));
}

#[tokio::test]
async fn an_interrupt_ends_subagents_at_every_depth_with_their_commands() {
    let mut scene = Scene::in_mode("full-access").await;
    let turn = scene.start(&[spawn("a", &[spawn("b", &[bash("sleep 91.5")]), wait()]), wait()]).await;
    eventually("the command starts", || scene.daemon.running("91.5") == 1).await;
    let started = scene.snapshot().await;
    assert!(of_type(&started, "tool_start").iter().any(|call| call["name"] == "bash" && call["subagent"].is_string()));
    assert_has(&scene.runs().await[1], json!({"activity": "bash sleep 91.5"}));
    scene.call("interrupt", json!({})).await;
    scene.client.finish(&turn, "interrupted").await;
    assert_eq!(scene.daemon.running("91.5"), 0);
    assert_has(&scene.runs().await, json!([{"state": "stopped"}, {"state": "stopped"}]));
}

#[tokio::test]
async fn closing_a_subagent_takes_its_card_away() {
    let mut scene = Scene::in_mode("manual").await;
    let close = gate("asked").then(tool("close_agent", json!({"target": "a"})));
    scene.start(&[spawn("a", &[write("a.txt", "x")]), close, gate("never")]).await;
    let request = scene.take("approval_request").await;
    scene.daemon.model.open("asked");
    assert_has(&scene.take("approval_resolved").await, json!({"call_id": request["call_id"], "outcome": "expired"}));
}

#[tokio::test]
async fn a_crash_leaves_a_subagent_s_command_uncertain() {
    let mut scene = Scene::in_mode("full-access").await;
    scene.start(&[spawn("a", &[bash("echo x >> ran; sleep 92.5")]), wait()]).await;
    eventually("the command starts", || scene.daemon.running("92.5") == 1).await;
    scene.crash().await;
    let frames = scene.crash().await;
    assert_has(&json!(of_type(&frames, "tool_uncertain")), json!([{"name": "bash"}]));
    let run = &of_type(&frames, "agent_runs")[0]["agents"][0];
    assert_has(run, json!({"state": "stopped"}));
    let own = scene.answer("subagent_transcript", json!({"agent_id": run["id"]}), "subagent_transcript").await;
    assert_has(&own["items"], json!([{"role": "user"}, {"is_error": true, "running": false}]));
    assert_eq!(scene.refused("/fork").await, "conflict");

    scene.command("/ack").await;
    scene.turn(&[]).await;
    says(scene.last_request().user_messages().join("\n"), "outcome unknown]\nJuCode stopped while it ran `bash`");
    assert_eq!((scene.read("ran").unwrap().as_str(), scene.daemon.running("92.5")), ("x\n", 0));
}

#[tokio::test]
async fn a_subagent_s_own_conversation_is_compacted() {
    let mut scene = Scene::with(json!({"context_window_overrides": {"scripted": 16_000}}), "full-access").await;
    scene.write("big.txt", &"a line of no interest\n".repeat(700));
    let overflow = fail_saying(400, "This model's maximum context length is 16000 tokens").only_first(1);
    let work = [tool("read", json!({"path": "big.txt"})), overflow.then(say("made it"))];
    let frames = scene.turn(&[spawn("a", &work), wait()]).await;
    assert_has(&scene.runs().await, json!([{"state": "completed"}]));
    let requests = scene.daemon.model.turn_requests();
    let lines = requests.iter().map(|request| request.body.to_string().matches("no interest").count());
    assert!(scene.request_of("a").body.to_string().matches("no interest").count() < lines.max().unwrap());
    assert!(of_type(&frames, "compaction_start").is_empty() && of_type(&frames, "retrying").is_empty());
}
