//! Leaves something of each kind in a home, and later goes on from there.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::{PNG, text};

/// Returns a paired device, and the ops that read it all back.
pub(super) async fn use_everything(daemon: &Daemon) -> (Value, Vec<(&'static str, Value)>) {
    let mut client = daemon.connect().await;
    client.call("project_add", json!({"path": daemon.project})).await;
    let device = daemon.pair(&mut client, "Phone").await;
    let subscription = json!({"subscription": {"provider": "getui", "client_id": "client-1"}});
    daemon.connect_as(&device).await.unwrap().call("push_subscribe", subscription).await;
    let session = converse(daemon, &mut client).await;
    leave_waiting(daemon, &mut client).await;
    let version = run_cells(&mut client, &session).await;
    employ(daemon, &mut client).await;
    plan(&mut client, &session).await;

    let lists = "session_list device_list actions_list workspaces agent_list message_list timer_list schedule_list \
        question_list report_list requirement_list dispatch_list";
    let mut questions: Vec<_> = lists.split(' ').map(|op| (op, json!({}))).collect();
    questions.extend([
        ("admission_get", json!({"session": session, "dedupe_key": "first"})),
        ("session_usage", json!({"session": session})),
        ("session_search", json!({"query": "数据库"})),
        ("notebook_export", json!({"session": session})),
        ("artifact_list", json!({"session": session})),
        ("artifact_read", json!({"version": version})),
        ("agent_get", json!({"agent": "ops"})),
        ("agent_memory_read", json!({"agent": "ops", "file": "deploy.md"})),
        ("requirement_image", json!({"requirement": "R-1"})),
    ]);
    for row in client.call("session_list", json!({})).await["sessions"].as_array().unwrap() {
        questions.push(("transcript_page", json!({"session": row["session"]})));
    }
    (device, questions)
}

/// Takes up what [`use_everything`] left open. It must suit the record of every release.
pub(super) async fn go_on(daemon: &Daemon, client: &mut Client) {
    let rows = client.call("session_list", json!({})).await["sessions"].take();
    let titled =
        |title: &str| text(&rows.as_array().unwrap().iter().find(|row| row["title"] == title).unwrap()["session"]);
    let session = titled("Migration");
    let again = json!({"session": session, "content": first_message(), "dedupe_key": "first"});
    assert_eq!(client.call("user_message", again).await["duplicate"], true);
    client.turn(&session, &[say("Still here.")]).await;
    let remembered = daemon.model.turn_requests().pop().unwrap().body.to_string();
    assert!(["迁移数据库", "It is a dot.", PNG].iter().all(|words| remembered.contains(words)), "{remembered}");
    assert!(!remembered.contains("A wrong turn."));

    let action = client.call("actions_list", json!({})).await["actions"][0].take();
    client
        .call("decide_action", json!({"session": titled("Deferred"), "action": action["id"], "decision": "allow"}))
        .await;
    eventually("the deferred command runs", || fs::exists(daemon.project.join("allowed")).unwrap()).await;

    client.call("session_open", json!({"session": titled("Planned")})).await;
    client.transcript(&titled("Planned")).await;
    client.take(json!({"type": "proposed_plan", "title": "Tidy up", "status": "pending"})).await;

    let resent = json!({"agent": "ops", "body": "again", "dedupe_key": "night"});
    assert_eq!(client.call("message_send", resent).await["duplicate"], true);
    let question = client.call("question_list", json!({})).await["questions"][0]["id"].take();
    client.call("question_answer", json!({"question": question, "answer": "Port 8080"})).await;
    daemon.model.request(|request| request.body.to_string().contains("Port 8080")).await;
}

fn first_message() -> String {
    let helper = tool("spawn_agent", json!({"task_name": "look", "message": "Look around."}));
    let steps = [think("First a look.", "signed").then(bash("echo two tables")), helper, tool("wait_agent", json!({}))];
    script("迁移数据库", &steps)
}

async fn titled_session(daemon: &Daemon, client: &mut Client, mode: &str, title: &str) -> String {
    let session = client.session_in_mode(&daemon.project, mode).await;
    client.call("session_meta", json!({"session": session, "title": title})).await;
    session
}

async fn upload(client: &mut Client) -> Value {
    client.call("upload", json!({"name": "dot.png", "data": PNG, "last": true})).await["path"].take()
}

async fn run(client: &mut Client, message: Value) {
    let execution = text(&client.call("user_message", message).await["execution_id"]);
    client.finish(&execution, "completed").await;
}

async fn command(client: &mut Client, session: &str, input: &str, awaited: &str) -> Value {
    client.forget_frames();
    client.call("command", json!({"session": session, "input": input})).await;
    client.take(json!({"type": awaited})).await
}

/// Tools, a subagent, a compaction, an image and an abandoned branch.
async fn converse(daemon: &Daemon, client: &mut Client) -> String {
    let session = titled_session(daemon, client, "full-access", "Migration").await;
    run(client, json!({"session": session, "content": first_message(), "dedupe_key": "first"})).await;
    client.turn(&session, &[say(&"The tables are copied. ".repeat(20))]).await;
    command(client, &session, "/compact", "info").await;
    let (content, image) = (script("What is this?", &[say("It is a dot.")]), upload(client).await);
    run(client, json!({"session": session, "content": content, "images": [image]})).await;
    run(client, json!({"session": session, "content": "A wrong turn."})).await;
    let requests = command(client, &session, "/rewind", "checkpoint_view").await["items"].take();
    let wrong = requests.as_array().unwrap().iter().rfind(|it| it.to_string().contains("A wrong turn.")).unwrap();
    command(client, &session, &format!("/rewind {}", text(&wrong["id"])), "fill_input").await;
    session
}

/// A deferred action and a plan, and a session that is deleted.
async fn leave_waiting(daemon: &Daemon, client: &mut Client) {
    let session = titled_session(daemon, client, "manual", "Deferred").await;
    client.call("unwatch", json!({"session": session})).await;
    client.turn(&session, &[bash("touch allowed")]).await;

    let session = titled_session(daemon, client, "plan", "Planned").await;
    let turn = client
        .start(&session, &[tool("propose_plan", json!({"title": "Tidy up", "plan": "1. Look.\n2. Tidy."}))])
        .await;
    client.finish(&turn, "needs_input").await;

    let session = titled_session(daemon, client, "manual", "Deleted").await;
    client.call("session_delete", json!({"session": session})).await;
}

/// Returns the version of the file that a cell wrote, which has a comment.
async fn run_cells(client: &mut Client, session: &str) -> Value {
    let code = "open('rows.csv', 'w').write('a,b\\n1,2\\n')";
    client.call("cell_run", json!({"session": session, "language": "python", "code": code})).await;
    let version = client.take(json!({"type": "cell_finished", "status": "ok"})).await["artifacts"][0].take();
    client.call("comment_pin", json!({"session": session, "version": version, "text": "Add a total."})).await;
    version
}

/// An agent with a memory, a timer, a scheduled task, an open question and a report.
async fn employ(daemon: &Daemon, client: &mut Client) {
    client.call("agent_create", json!({"agent": "ops", "cwd": daemon.project, "role": "Keep the builds green."})).await;
    let task = json!({"agent": "ops", "name": "Audit", "prompt": "Look.", "repeat": "once", "date": "2099-01-01", "time": "04:00"});
    client.call("schedule_save", json!({"schedule": task})).await;
    let steps = [
        tool("brief", json!({"action": "write", "file": "memory/deploy.md", "content": "# Ship on Fridays"})),
        tool("timer", json!({"action": "set", "in_seconds": 86_400, "body": "Look again."})),
        tool("question", json!({"title": "Which port?", "default": "80"})),
        tool("report", json!({"title": "All green", "body": "Nothing failed."})),
    ];
    let message = json!({"agent": "ops", "body": script("Good night.", &steps), "dedupe_key": "night"});
    let id = client.call("message_send", message).await["message"].take();
    let read = client.take(json!({"type": "user_message", "dedupe_key": id})).await;
    client.finish(&text(&read["execution_id"]), "completed").await;
}

/// A requirement with an image and a session, and a dispatch whose plan waits.
async fn plan(client: &mut Client, session: &str) {
    let image = upload(client).await;
    client.call("requirement_create", json!({"text": "Move the tables", "images": [image]})).await;
    client.call("requirement_link", json!({"requirement": "R-1", "session": session})).await;
    let tasks =
        tool("plan_tasks", json!({"tasks": [{"title": "Copy", "project": "project", "prompt": "Copy the tables."}]}));
    let dispatch = client.call("dispatch_send", json!({"text": script("A batch.", &[tasks]), "plan": true})).await;
    client.take(json!({"type": "turn_ended", "session": dispatch["dispatch"]["id"]})).await;
}
