//! What the real program can't be made to do, or must not: misbehave, and sign in.

use std::fs;

use jucode_testkit::{Client, Daemon, Puppet, PuppetProcess, text_of};
use serde_json::{Value, json};

use super::command;
use crate::engines::support::{answer, assert_has, assert_says, create, send, told, write_script};

const THREAD: &str = "thread-1";

async fn respond(codex: &mut PuppetProcess, method: &str, result: Value) -> Value {
    let request = codex.take(json!({"method": method})).await;
    codex.write(json!({"id": request["id"], "result": result})).await;
    request["params"].clone()
}

/// A message about the conversation's thread.
fn message(method: &str, mut params: Value) -> Value {
    params["threadId"] = params.get("threadId").cloned().unwrap_or(json!(THREAD));
    json!({"method": method, "params": params})
}

fn request(id: u64, method: &str, params: Value) -> Value {
    let mut request = message(method, params);
    request["id"] = json!(id);
    request
}

fn turn(event: &str, status: &str) -> Value {
    message(event, json!({"turn": {"id": "turn-1", "status": status}}))
}

/// `open` is `thread/start` or `thread/resume`.
pub(crate) async fn shake_hands(puppet: &mut Puppet, open: &str) -> PuppetProcess {
    let mut codex = puppet.started().await;
    respond(&mut codex, "initialize", json!({})).await;
    respond(&mut codex, "config/read", json!({"config": {}})).await;
    respond(&mut codex, "account/read", json!({})).await;
    respond(&mut codex, "model/list", json!({"data": []})).await;
    respond(&mut codex, open, json!({"thread": {"id": THREAD}, "model": "m", "modelProvider": "p"})).await;
    if open == "thread/resume" {
        respond(&mut codex, "thread/list", json!({"data": []})).await;
    }
    codex
}

async fn begin(daemon: &Daemon, puppet: &mut Puppet) -> (Client, PuppetProcess) {
    let mut client = daemon.connect().await;
    let fields = json!({"engine": "codex", "options": {"bin": puppet.path}});
    let (_, codex) = tokio::join!(create(daemon, &mut client, &fields), shake_hands(puppet, "thread/start"));
    (client, codex)
}

async fn accept_turn(codex: &mut PuppetProcess) {
    respond(codex, "turn/start", json!({"turn": {"id": "turn-1"}})).await;
    codex.write(turn("turn/started", "inProgress")).await;
}

#[tokio::test]
async fn nothing_waits_unseen_and_no_line_ends_the_session() {
    let daemon = Daemon::started().await;
    let (mut client, mut codex) = begin(&daemon, &mut Puppet::new(&daemon)).await;
    let execution = send(&mut client, THREAD, "go").await;
    accept_turn(&mut codex).await;
    codex.write_raw(b"not json\n{\"method\":\"item/started\",\"params\":7}\n{\"id\":99,\"result\":{}}\n\xff{\n").await;
    codex.write(message("item/completed", json!({"item": {"type": "hologram", "id": 1}}))).await;

    codex.write(request(0, "future/confirm", json!({}))).await;
    codex.take(json!({"id": 0, "error": {"code": -32601}})).await;
    told(&mut client, "info", "`future/confirm`").await;
    codex.write(request(1, "item/teleportCat/requestApproval", json!({"reason": "to the moon"}))).await;
    let card = answer(&mut client, THREAD, json!({"decision": "allow"})).await;
    assert_has(&card, json!({"name": "teleport_cat", "summary": "to the moon", "scopes": []}));
    codex.take(json!({"id": 1, "result": {"decision": "accept"}})).await;

    let unstreamed = json!({"item": {"type": "agentMessage", "id": "a", "text": "whole"}});
    codex.write_all(&[message("item/completed", unstreamed), turn("turn/completed", "completed")]).await;
    assert_eq!(text_of(&client.finish(&execution, "completed").await), "whole");
}

#[tokio::test]
async fn a_card_from_before_a_restart_never_answers_a_new_request_with_its_id() {
    let mut daemon = Daemon::started().await;
    let mut puppet = Puppet::new(&daemon);
    let (mut client, mut codex) = begin(&daemon, &mut puppet).await;
    let ask = |command| request(0, "item/commandExecution/requestApproval", json!({"command": command}));
    send(&mut client, THREAD, "list").await;
    accept_turn(&mut codex).await;
    codex.write(ask("ls")).await;
    let old = client.take(json!({"type": "approval_request"})).await;

    daemon.crash().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let (_, mut codex) = tokio::join!(send(&mut client, THREAD, "tidy"), shake_hands(&mut puppet, "thread/resume"));
    accept_turn(&mut codex).await;
    codex.write(ask("rm notes")).await;
    let new = client.take(json!({"type": "approval_request", "summary": "rm notes"})).await;

    let refusal = client.refusal("approve", json!({"session": THREAD, "call_id": old["call_id"], "decision": "allow"}));
    assert_says(&refusal.await, "expired");
    client.call("approve", json!({"session": THREAD, "call_id": new["call_id"], "decision": "deny"})).await;
    assert_eq!(codex.take(json!({"id": 0, "method": null})).await["result"], json!({"decision": "decline"}));
}

#[tokio::test]
async fn a_turn_that_codex_begins_by_itself_has_a_start_and_an_end() {
    let daemon = Daemon::started().await;
    let (mut client, mut codex) = begin(&daemon, &mut Puppet::new(&daemon)).await;
    let delta = message("item/agentMessage/delta", json!({"itemId": "a", "delta": "unasked"}));
    let rerouted = message("model/rerouted", json!({"fromModel": "m", "toModel": "n", "reason": "busy"}));
    codex.write_all(&[turn("turn/started", "inProgress"), rerouted, delta, turn("turn/completed", "completed")]).await;

    let started = client.take(json!({"type": "turn_started"})).await;
    assert_eq!(text_of(&client.finish(started["execution_id"].as_str().unwrap(), "completed").await), "unasked");
    client.take(json!({"type": "model_fallback", "from": "m", "to": "n"})).await;
}

#[tokio::test]
async fn signing_in_shows_where_to_go() {
    let daemon = Daemon::started().await;
    let (mut client, mut codex) = begin(&daemon, &mut Puppet::new(&daemon)).await;
    command(&mut client, THREAD, "/login").await;
    let code = json!({"verificationUrl": "https://login.example/device", "userCode": "AB-12"});
    assert_eq!(respond(&mut codex, "account/login/start", code).await, json!({"type": "chatgptDeviceCode"}));
    told(&mut client, "info", "open https://login.example/device and enter the code AB-12").await;
    codex.write(message("account/login/completed", json!({"success": true}))).await;
    told(&mut client, "info", "Codex is signed in.").await;

    codex.write(message("mcpServer/startupStatus/updated", json!({"name": "wiki", "status": "failed"}))).await;
    client.take(json!({"type": "mcp_servers", "servers": [{"name": "wiki", "state": "failed"}]})).await;
    client.send("mcp_login", json!({"session": THREAD, "name": "wiki"})).await;
    respond(&mut codex, "mcpServer/oauth/login", json!({"authorizationUrl": "https://wiki.example/oauth"})).await;
    client.take(json!({"type": "mcp_login", "name": "wiki", "url": "https://wiki.example/oauth"})).await;
    codex.write(message("mcpServer/oauthLogin/completed", json!({"name": "wiki", "success": true}))).await;
    respond(&mut codex, "config/mcpServer/reload", json!({})).await;
    respond(&mut codex, "mcpServerStatus/list", json!({"data": [{"name": "wiki", "runtimeStatus": "connected"}]}))
        .await;
    client.take(json!({"type": "mcp_servers", "servers": [{"name": "wiki", "state": "connected"}]})).await;

    let page = json!({"serverName": "wiki", "mode": "url", "message": "Confirm", "url": "https://wiki.example/ok"});
    codex.write(request(0, "mcpServer/elicitation/request", page)).await;
    let card = answer(&mut client, THREAD, json!({"decision": "allow"})).await;
    assert_has(&card, json!({"name": "mcp_elicitation", "url": "https://wiki.example/ok"}));
    codex.take(json!({"id": 0, "result": {"action": "accept"}})).await;
}

#[tokio::test]
async fn an_interpreter_is_found_beside_the_program_or_named_as_missing() {
    let mut daemon = Daemon::new().await;
    let (mut puppet, folder) = (Puppet::new(&daemon), daemon.home.join(".local/bin"));
    let install = |name: &str, script: &str| write_script(&folder.join(name), script);
    fs::create_dir_all(&folder).unwrap();
    install("codex", "#!/usr/bin/env fakenode\n");
    // No folder of the system's, which may hold the real program.
    daemon.env("PATH", daemon.project.clone()).start().await;
    let mut client = daemon.connect().await;
    let fields = json!({"engine": "codex", "cwd": daemon.project});
    assert_says(&client.refusal("session_create", fields.clone()).await, "fakenode");

    install("fakenode", &format!("#!/bin/sh\nPATH=/usr/bin:/bin exec '{}'\n", puppet.path.display()));
    let (created, _codex) =
        tokio::join!(client.call("session_create", fields), shake_hands(&mut puppet, "thread/start"));
    assert_eq!(created["session"], THREAD);
}
