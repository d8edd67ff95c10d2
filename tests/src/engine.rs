//! The built-in engine's loop, against each model API.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::{messages, of_type};

const APIS: [&str; 3] = ["chat", "responses", "anthropic"];
const GIF: &[u8] = b"GIF89a-picture!";
const GIF_BASE64: &str = "R0lGODlhLXBpY3R1cmUh";

async fn open(settings: Value) -> (Daemon, Client, String) {
    let mut daemon = Daemon::new().await;
    daemon.configure(settings);
    start(daemon).await
}

async fn start(mut daemon: Daemon) -> (Daemon, Client, String) {
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    (daemon, client, session)
}

async fn restart(daemon: &mut Daemon, session: &str) -> Client {
    daemon.crash().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": session})).await;
    client.transcript(session).await;
    client
}

fn last_request(daemon: &Daemon) -> Recorded {
    daemon.model.turn_requests().pop().unwrap()
}

async fn turn_ending(client: &mut Client, session: &str, steps: &[Step], outcome: &str) -> Vec<Value> {
    let execution = client.start(session, steps).await;
    client.finish(&execution, outcome).await
}

#[tokio::test]
async fn a_coding_turn_writes_edits_and_runs() {
    for api in APIS {
        let (_daemon, mut client, session) = open(json!({"protocol": api})).await;
        let steps = [
            tool("write", json!({"path": "sum.sh", "content": "echo $((40 - 2))\n"})),
            tool("str_replace", json!({"path": "sum.sh", "edits": [{"oldText": "-", "newText": "+"}]}))
                .then(bash("echo answer=$(sh sum.sh)")),
            echo(),
        ];
        let frames = client.turn(&session, &steps).await;
        assert_eq!(text_of(&frames), "answer=42\n[exit code 0]", "{api}");
        let tools: Vec<_> = of_type(&frames, "tool_output").iter().map(|frame| &frame["name"]).collect();
        assert_eq!(tools, ["write", "str_replace", "bash"]);
        let usage = json!({"input_tokens": USAGE.input, "cached_input_tokens": USAGE.cached});
        assert_eq!(of_type(&frames, "usage").iter().filter(|frame| contains(frame, &usage)).count(), 3, "{api}");
        client.take(json!({"type": "context_usage", "tokens": USAGE.input + USAGE.output})).await;
    }
}

#[tokio::test]
async fn reasoning_and_results_are_sent_again_after_a_restart() {
    for (api, kept) in [("chat", "ponder"), ("responses", "seal"), ("anthropic", "seal")] {
        let (mut daemon, mut client, session) = open(json!({"protocol": api})).await;
        client.turn(&session, &[think("ponder", "seal").then(bash("echo seen")), say("done")]).await;
        let before = last_request(&daemon).body;
        restart(&mut daemon, &session).await.turn(&session, &[say("again")]).await;

        let after = last_request(&daemon);
        assert_eq!(after.tool_results(), ["seen\n[exit code 0]"], "{api}");
        // Inside the script, the same word has escaped quotes.
        let quoted = format!("\"{kept}\"");
        assert!(before.to_string().contains(&quoted), "{api}: {before}");
        assert!(api == "chat" || after.body.to_string().contains(&quoted), "{api}: {}", after.body);
    }
}

#[tokio::test]
async fn images_reach_the_model_as_images_even_after_the_original_is_gone() {
    for api in APIS {
        let (daemon, mut client, session) = open(json!({"protocol": api})).await;
        let picture = daemon.project.join("a.gif");
        fs::write(&picture, GIF).unwrap();
        let content = script("look", &[tool("read", json!({"path": "a.gif"}))]);
        let sent =
            client.call("user_message", json!({"session": session, "content": content, "images": [picture]})).await;
        client.finish(sent["execution_id"].as_str().unwrap(), "completed").await;
        fs::remove_file(&picture).unwrap();
        client.turn(&session, &[say("still there")]).await;

        let request = last_request(&daemon);
        assert_eq!(request.body.to_string().matches(GIF_BASE64).count(), 2, "{api}");
        assert!(!request.tool_results().concat().contains(GIF_BASE64), "{api}");
    }
}

#[tokio::test]
async fn a_refused_image_does_not_fail_the_turn() {
    let (daemon, mut client, session) = open(json!({})).await;
    fs::write(daemon.project.join("a.gif"), GIF).unwrap();
    let refusal = fail_saying(400, "Could not process image").only_first(1);
    let frames = client.turn(&session, &[tool("read", json!({"path": "a.gif"})), refusal.then(echo())]).await;
    assert!(text_of(&frames).contains("provider refused it"));
    assert!(!last_request(&daemon).body.to_string().contains(GIF_BASE64));
}

#[tokio::test]
async fn an_image_that_is_refused_hides_no_later_one() {
    let (daemon, mut client, session) = open(json!({"protocol": "anthropic"})).await;
    fs::write(daemon.project.join("bad.gif"), "GIF89a, and no more").unwrap();
    fs::write(daemon.project.join("good.gif"), GIF).unwrap();
    let read = |path| tool("read", json!({"path": path}));
    let refusal = || fail_saying(400, "Could not process image").only_first(1);
    let is_sent = || last_request(&daemon).body.to_string().contains(GIF_BASE64);
    client.turn(&session, &[read("bad.gif"), refusal().then(read("good.gif"))]).await;
    assert!(is_sent());

    let session = client.session(&daemon.project).await;
    client.turn(&session, &[read("bad.gif")]).await;
    client.turn(&session, &[read("good.gif"), refusal().then(say("seen"))]).await;
    assert!(is_sent() && last_request(&daemon).tool_results()[0].contains("provider refused it"));
}

#[tokio::test]
async fn a_rate_limit_is_retried_after_the_time_that_the_provider_names() {
    for api in APIS {
        let (_daemon, mut client, session) = open(json!({"protocol": api})).await;
        let frames = client.turn(&session, &[fail(429).retry_after(0).only_first(1).then(say("through"))]).await;
        assert_eq!((text_of(&frames).as_str(), of_type(&frames, "retrying").len()), ("through", 1));

        let frames = turn_ending(&mut client, &session, &[fail(503).retry_after(0)], "failed").await;
        assert!(messages(&frames, "error").contains("scripted failure"), "{api}");

        let waiting = client.start(&session, &[fail(429).retry_after(50)]).await;
        client.take(json!({"type": "info", "message": "Trying again in 50.0 s. scripted answered HTTP 429: scripted failure"})).await;
        client.send("interrupt", json!({"session": session})).await;
        client.finish(&waiting, "interrupted").await;
    }
}

#[tokio::test]
async fn a_cut_stream_is_retried_and_its_call_runs_once() {
    for api in APIS {
        let (daemon, mut client, session) = open(json!({"protocol": api})).await;
        let broken = say("first try").then(bash("echo x >> ran")).then(cut()).only_first(1);
        let frames = client.turn(&session, &[broken.then(bash("echo x >> ran")), say("done")]).await;
        assert_eq!(of_type(&frames, "retrying").len(), 1, "{api}");
        assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
    }
}

#[tokio::test]
async fn an_idle_stream_fails_the_turn_and_its_words_are_kept() {
    for api in APIS {
        let settings = json!({"protocol": api, "read_timeout_seconds": 1, "retry_attempts": 0});
        let (daemon, mut client, session) = open(settings).await;
        let frames = turn_ending(&mut client, &session, &[count(3).then(stall())], "failed").await;
        assert!(messages(&frames, "error").contains("sent nothing"), "{api}");
        client.turn(&session, &[say("back")]).await;
        let request = last_request(&daemon).body.to_string();
        assert!(request.contains(counted(3).trim()) && request.contains("cut off"), "{api}: {request}");
    }
}

#[tokio::test]
async fn a_reply_at_the_output_limit_runs_no_call_and_says_so() {
    for api in APIS {
        let (daemon, mut client, session) = open(json!({"protocol": api})).await;
        let half = say("so").then(bash("touch ran")).then(output_limit());
        let frames = turn_ending(&mut client, &session, &[half], "needs_input").await;
        assert!(messages(&frames, "info").contains("output limit"), "{api}");
        assert!(!daemon.project.join("ran").exists());
        client.turn(&session, &[say("on")]).await;
    }
}

#[tokio::test]
async fn an_interrupt_hangs_up_on_the_model_and_leaves_no_call_unanswered() {
    let (daemon, mut client, session) = open(json!({})).await;
    let streaming = client.start(&session, &[say("so").then(stall())]).await;
    client.take(json!({"type": "assistant_delta"})).await;
    client.send("interrupt", json!({"session": session})).await;
    client.finish(&streaming, "interrupted").await;
    daemon.model.idle().await;

    let running = client.start(&session, &[bash("echo begun; sleep 601 & sleep 601").then(bash("touch ran"))]).await;
    eventually("the command starts", || daemon.running("601") == 2).await;
    client.send("interrupt", json!({"session": session})).await;
    client.finish(&running, "interrupted").await;
    assert_eq!(daemon.running("601"), 0);

    client.turn(&session, &[say("next")]).await;
    let results = last_request(&daemon).tool_results();
    assert!(results[0].starts_with("begun\n") && results[0].contains("interrupted"), "{results:?}");
    assert!(results[1].contains("before this call ran") && !daemon.project.join("ran").exists(), "{results:?}");
}

#[tokio::test]
async fn the_model_learns_that_a_crash_left_a_command_uncertain() {
    let (mut daemon, mut client, session) = open(json!({})).await;
    client.start(&session, &[bash("sleep 602 & sleep 602")]).await;
    eventually("the command starts", || daemon.running("602") == 2).await;
    let mut client = restart(&mut daemon, &session).await;
    eventually("no orphan is left", || daemon.running("602") == 0).await;
    client.send("ack_interrupted", json!({"session": session})).await;
    client.turn(&session, &[say("on")]).await;
    assert!(last_request(&daemon).tool_results()[0].contains("outcome is unknown"));
}

#[tokio::test]
async fn a_steered_message_is_read_before_the_next_request() {
    let (daemon, mut client, session) = open(json!({})).await;
    let execution = client.start(&session, &[gate("steered").then(bash("true"))]).await;
    daemon.model.reached("steered").await;
    client.call("user_message", json!({"session": session, "content": "use tabs"})).await;
    client.send("steer", json!({"session": session})).await;
    client.take(json!({"type": "status", "message": "steering"})).await;
    daemon.model.open("steered");
    client.finish(&execution, "completed").await;
    let requests = daemon.model.turn_requests();
    assert_eq!((requests.len(), requests[1].user_messages().pop().unwrap().as_str()), (2, "use tabs"));
}

#[tokio::test]
async fn keys_reach_no_tool_journal_or_log() {
    let (daemon, mut client, session) = open(json!({})).await;
    fs::write(daemon.project.join("key"), API_KEY).unwrap();
    let steps = [
        bash("echo [$SCRIPTED_KEY]; head -c 9 key; tail -c +10 key"),
        tool("read", json!({"path": "key"})),
        tool("ripgrep", json!({"pattern": "sk-"})),
    ];
    client.turn(&session, &steps).await;
    let results = ["[]\n[redacted]\n[exit code 0]", "1\t[redacted]\n", "key:1:[redacted]\n"];
    assert_eq!(last_request(&daemon).tool_results(), results);
    for text in [fs::read_to_string(daemon.journal(&session)).unwrap(), daemon.log(), json!(client.frames).to_string()]
    {
        assert!(!text.contains(API_KEY), "{text}");
    }
}

#[tokio::test]
async fn instructions_are_read_at_open_and_chats_get_none_from_a_project() {
    let mut daemon = Daemon::started().await;
    let chats = daemon.home.join(".jucode/chats");
    fs::create_dir_all(&chats).unwrap();
    fs::write(chats.join("AGENTS.md"), "project-rule").unwrap();
    fs::write(daemon.project.join("AGENTS.md"), "project-rule").unwrap();
    fs::write(daemon.home.join(".jucode/prompt.txt"), "user-rule").unwrap();
    let mut client = daemon.connect().await;
    let mut prompt_of = async |daemon: &Daemon, create: Value| {
        let created = client.call("session_create", create).await;
        let session = created["session"].as_str().unwrap();
        client.turn(session, &[say("one")]).await;
        let first = last_request(daemon).body["messages"][0].to_string();
        fs::write(daemon.home.join(".jucode/prompt.txt"), format!("user-rule {session}")).unwrap();
        client.turn(session, &[say("two")]).await;
        assert_eq!(last_request(daemon).body["messages"][0].to_string(), first);
        ["coding agent", "user-rule", "project-rule"].map(|part| first.contains(part))
    };
    assert_eq!(prompt_of(&daemon, json!({"cwd": daemon.project})).await, [true, true, true]);
    assert_eq!(prompt_of(&daemon, json!({"chat": true})).await, [false, true, false]);
    daemon.configure(json!({"include_project_instructions": false}));
    assert_eq!(prompt_of(&daemon, json!({"cwd": daemon.project})).await, [true, true, false]);
}

#[tokio::test]
async fn a_broken_config_refuses_the_open_and_names_the_line() {
    let daemon = Daemon::started().await;
    fs::write(daemon.home.join(".jucode/config.json"), "{\n\"model\": }\n").unwrap();
    let refusal = daemon.connect().await.refusal("session_create", json!({"cwd": daemon.project})).await;
    let message = refusal["message"].as_str().unwrap();
    assert!(message.contains("config.json") && message.contains("line 2"), "{message}");
}

#[tokio::test]
async fn help_lists_commands_and_an_unknown_one_is_an_error() {
    let (_daemon, mut client, session) = open(json!({})).await;
    client.send("command", json!({"session": session, "input": "/help"})).await;
    assert!(client.take(json!({"type": "info"})).await["message"].as_str().unwrap().contains("/ack"));
    client.send("command", json!({"session": session, "input": "/nonsense"})).await;
    client.take(json!({"type": "error", "code": "bad_request"})).await;
}

/// A daemon whose proxy variables name a proxy that leads to the scripted model.
async fn behind_a_proxy(settings: Value) -> (ForwardProxy, (Daemon, Client, String)) {
    let mut daemon = Daemon::new().await;
    let proxy = ForwardProxy::start(daemon.model.address()).await;
    daemon.configure(settings).env("HTTP_PROXY", proxy.url()).env("HTTPS_PROXY", proxy.url());
    (proxy, start(daemon).await)
}

#[tokio::test]
async fn without_a_key_the_session_opens_and_its_turn_says_what_to_set() {
    let settings = json!({"base_url": "https://model.invalid/v1", "api_key_env": "UNSET_KEY"});
    let (proxy, (_daemon, mut client, session)) = behind_a_proxy(settings).await;
    let frames = turn_ending(&mut client, &session, &[say("never")], "failed").await;
    assert!(messages(&frames, "error").contains("UNSET_KEY"), "{frames:?}");
    assert_eq!(proxy.targets(), [""; 0]);
}

#[tokio::test]
async fn model_requests_use_the_company_proxy_but_loopback_does_not() {
    let (proxy, (_daemon, mut client, session)) = behind_a_proxy(json!({})).await;
    client.turn(&session, &[say("direct")]).await;
    assert_eq!(proxy.targets(), [""; 0]);

    let (proxy, (_daemon, mut client, session)) = behind_a_proxy(json!({"base_url": "http://model.invalid/v1"})).await;
    assert_eq!(text_of(&client.turn(&session, &[say("proxied")]).await), "proxied");
    assert_eq!(proxy.targets()[0], "http://model.invalid/v1/chat/completions");
}

/// Only Linux takes its trusted certificates from a variable.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_model_behind_tls_and_a_proxy_gets_the_key_only_once_it_is_trusted() {
    let mut daemon = Daemon::new().await;
    let front = TlsFront::start("model.invalid", daemon.model.address()).await;
    let (proxy, trusted) = (ForwardProxy::start(front.address).await, daemon.home.join("trusted.pem"));
    std::fs::write(&trusted, TlsFront::start("other.invalid", front.address).await.certificate).unwrap();
    daemon.configure(json!({"base_url": "https://model.invalid/v1"}));
    daemon.env("HTTPS_PROXY", proxy.url()).env("SSL_CERT_FILE", &trusted);
    let (mut daemon, mut client, session) = start(daemon).await;
    let frames = turn_ending(&mut client, &session, &[say("never")], "failed").await;
    assert!(messages(&frames, "error").contains("certificate") && daemon.model.requests().is_empty(), "{frames:?}");

    std::fs::write(&trusted, &front.certificate).unwrap();
    daemon.crash().await;
    daemon.start().await;
    assert_eq!(text_of(&daemon.connect().await.turn(&session, &[count(100)]).await), counted(100));
    assert_eq!(proxy.targets()[0], "model.invalid:443");
}
