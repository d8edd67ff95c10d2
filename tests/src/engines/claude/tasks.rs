//! Background shells, subagents and workflows.

use super::*;

async fn allowing_commands() -> Chat {
    let (daemon, _) = daemon().await;
    std::fs::create_dir(daemon.home.join(".claude")).unwrap();
    let settings = json!({"permissions": {"allow": ["Bash", "Workflow"]}});
    std::fs::write(daemon.home.join(".claude/settings.json"), settings.to_string()).unwrap();
    Chat::with(daemon, json!({})).await
}

/// Starts a shell that prints `begun` and ends once the file `go` is there, and returns its id.
async fn background_shell(chat: &mut Chat) -> Value {
    let command = "echo begun; touch begun; until [ -e go ]; do sleep 0.02; done";
    let frames = chat.turn(&[tool("Bash", json!({"command": command, "run_in_background": true}))]).await;
    let task =
        chat.event("background_tasks", json!({"tasks": [{"kind": "local_bash"}]})).await["tasks"][0]["id"].take();
    assert_has(&cards(&frames)[0], json!({"running": true, "task_id": task}));
    eventually("the shell has begun", || chat.daemon.project.join("begun").exists()).await;
    task
}

#[tokio::test]
async fn a_finished_task_starts_a_turn_that_ends() {
    let mut chat = allowing_commands().await;
    let task = background_shell(&mut chat).await;
    std::fs::write(chat.daemon.project.join("go"), "").unwrap();
    chat.event("task_done", json!({"task_id": task, "kind": "local_bash", "status": "completed"})).await;
    let frames = chat.next_turn().await;
    assert_eq!((text_of(&frames).as_str(), of_type(&frames, "user_message").len()), ("ok", 0));
    assert_eq!(text_of(&chat.turn(&[say("next")]).await), "next");
}

#[tokio::test]
async fn a_task_can_be_read_and_stopped() {
    let mut chat = allowing_commands().await;
    let task = background_shell(&mut chat).await;
    chat.send("task_output", json!({"task_id": task})).await;
    assert_has(&chat.event("task_output", json!({})).await, json!({"output": "begun\n", "truncated": false}));
    chat.send("task_output", json!({"task_id": "none"})).await;
    assert!(chat.event("task_output", json!({})).await["error"].is_string());

    chat.send("stop_task", json!({"task_id": task})).await;
    let done = chat.event("task_done", json!({"task_id": task, "status": "stopped"})).await;
    assert!(chat.event("background_tasks", json!({"tasks": []})).await["seq"].as_u64() < done["seq"].as_u64());
    chat.send("stop_task", json!({"task_id": task})).await;
    chat.event("error", json!({"code": "not_found"})).await;
}

#[tokio::test]
async fn a_subagent_is_traced_and_another_process_still_knows_it() {
    let mut chat = allowing_commands().await;
    let prompt = script("look", &[shell("echo hi"), say("found")]);
    let call = json!({"description": "scout", "prompt": prompt, "run_in_background": false});
    let frames = chat.turn(&[tool("Agent", call), say("done")]).await;
    assert_eq!(text_of(&frames), "done");
    let life = of_type(&frames, "subagent_lifecycle");
    assert_has(&json!(life), json!([{"label": "scout", "status": "running"}, {"status": "completed"}]));
    let id = &life[0]["path"];
    let calls = json!([{"name": "spawn_agent", "subagent": null}, {"name": "bash", "subagent": id}]);
    assert_has(&json!(of_type(&frames, "tool_start")), calls);
    let input: u64 = of_type(&frames, "usage").iter().map(|usage| usage["input_tokens"].as_u64().unwrap()).sum();
    assert_eq!(input, 4 * USAGE.input);
    let run = json!({"id": id, "label": "scout", "status": "completed", "tool_use_id": life[0]["tool_use_id"]});
    assert_has(of_type(&frames, "agent_runs").pop().unwrap(), json!({"agents": [run]}));

    chat.reopen(json!({})).await;
    assert_has(&chat.event("agent_runs", json!({})).await, json!({"agents": [run]}));
    chat.send("subagent_transcript", json!({"agent_id": id})).await;
    let items = json!([{"content": prompt}, {"name": "bash", "running": false}, {"content": "found"}]);
    assert_has(&chat.event("subagent_transcript", json!({})).await, json!({"items": items}));
    for unknown in ["../../x", "none"] {
        chat.send("subagent_transcript", json!({"agent_id": unknown})).await;
        assert!(chat.event("subagent_transcript", json!({"agent_id": unknown})).await["error"].is_string());
    }
}

#[tokio::test]
async fn a_subagent_is_shown_as_over_after_an_interrupt_and_after_a_crash() {
    let mut chat = allowing_commands().await;
    let call = json!({"description": "scout", "prompt": script("look", &[shell("touch began; sleep 603")])});
    for outcome in ["interrupted", "failed"] {
        let execution = chat.start(&[tool("Agent", call.clone()), stall()]).await;
        let agent = chat.event("subagent_lifecycle", json!({"status": "running"})).await["path"].take();
        let call_id = chat.event("tool_start", json!({"subagent": agent})).await["call_id"].take();
        eventually("its command runs", || chat.daemon.running("603") > 0).await;
        match outcome {
            "interrupted" => chat.send("interrupt", json!({})).await,
            _ => kill_engine(&chat.daemon),
        }
        chat.client.finish(&execution, outcome).await;
        chat.event("subagent_lifecycle", json!({"path": agent, "status": "stopped"})).await;
        chat.event("tool_output", json!({"call_id": call_id, "is_error": true})).await;
        eventually("its command ends", || chat.daemon.running("603") == 0).await;
    }
    chat.reload().await;
    let stopped = json!({"status": "stopped", "state": "stopped"});
    assert_has(&chat.event("agent_runs", json!({})).await, json!({"agents": [stopped, stopped]}));
    assert_has(&chat.event("background_tasks", json!({})).await, json!({"tasks": []}));
}

#[tokio::test]
async fn a_workflow_is_traced_with_its_phases_and_agents() {
    let mut chat = allowing_commands().await;
    let source = "export const meta = {name: 'w', description: 'd', phases: [{title: 'One'}]}
        phase('One'); return await agent('hello', {label: 'a'})";
    chat.turn(&[tool("Workflow", json!({"script": source}))]).await;
    let agents = json!([{"label": "a", "phase": 1, "state": "completed", "result": "ok"}]);
    let workflow = json!({"name": "w", "status": "completed", "phases": [{"title": "One"}], "agents": agents});
    let live = chat.event("agent_runs", json!({"workflows": [workflow]})).await["workflows"][0].take();
    chat.event("task_progress", json!({"task_id": live["id"]})).await;

    chat.reopen(json!({})).await;
    chat.send("agent_runs", json!({})).await;
    assert_eq!(chat.event("agent_runs", json!({"workflows": [workflow]})).await["workflows"][0]["id"], live["id"]);
    chat.send("subagent_transcript", json!({"agent_id": live["agents"][0]["id"]})).await;
    let items = chat.event("subagent_transcript", json!({})).await["items"].take();
    assert_eq!(items.as_array().unwrap().last(), Some(&json!({"role": "assistant", "content": "ok"})));
}
