//! What a sandboxed command can reach besides files, and how it ends.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use rustix::process::Signal;

use super::*;

/// Starts a shell that goes on reading, and gives its `session_id`.
async fn start_shell(bench: &mut Bench) -> Value {
    bench.run(tool("bash", json!({"command": "sh", "yield_time_ms": 0}))).await["session_id"].clone()
}

/// Sends a shell its last line, and waits for its end.
fn last_line(shell: &Value, line: &str) -> Step {
    let text = format!("{line}\n");
    tool("write_stdin", json!({"session_id": shell, "text": text, "close_stdin": true, "yield_time_ms": 20_000}))
}

#[tokio::test]
async fn without_the_network_not_even_loopback_answers() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let connect = format!("echo hello >/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());

    let mut bench = Bench::new("full-access", json!({"sandbox_network": false})).await;
    bench.fails(bash(&connect), "The sandbox has no network").await;
    assert!(server.accept().is_err());
    bench.succeeds(escalate(&connect)).await;
    assert!(server.accept().is_ok());

    Bench::new("auto-edit", json!({})).await.succeeds(bash(&connect)).await;
    assert!(server.accept().is_ok());
}

#[tokio::test]
async fn sockets_processes_and_keys_are_out_of_sight() {
    let mut daemon = daemon(json!({})).await;
    let folder = daemon.home.join("tmp");
    let _listening = ["agent", "docker", "bus", "ordinary"].map(|name| UnixListener::bind(folder.join(name)).unwrap());
    daemon.env("SSH_AUTH_SOCK", folder.join("agent")).env("XDG_RUNTIME_DIR", &folder);
    daemon.env("DOCKER_HOST", format!("unix://{}/docker", folder.display()));
    let mut bench = Bench::start(daemon, "auto-edit").await;

    let sockets = "cd ~/tmp; for name in *; do test -S $name && echo $name; done; echo \"[$SSH_AUTH_SOCK]\"";
    assert_eq!(bench.succeeds(bash(sockets)).await, "ordinary\n[]\n");
    assert_eq!(bench.succeeds(bash("echo /proc/[0-9]*")).await, "/proc/1 /proc/2\n");
    assert_eq!(bench.succeeds(bash("cat /proc/*/environ | grep -ac SCRIPTED_KEY; true")).await, "0\n");
    // Root keeps no right to mount, which is capability 21.
    let capabilities = bench.succeeds(bash("sed -n 's/CapEff:.//p' /proc/self/status")).await;
    assert_eq!(u64::from_str_radix(capabilities.trim(), 16).unwrap() & 1 << 21, 0);
}

#[tokio::test]
async fn a_running_command_keeps_its_limits_while_others_come_and_go() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    let (shell, first) = (start_shell(&mut bench).await, bench.session.clone());
    bench.run(tool("write_stdin", json!({"session_id": shell, "text": "touch up\n", "yield_time_ms": 0}))).await;
    eventually("the shell is up", || bench.at("up").exists()).await;
    bench.move_to(".", "auto-edit").await;
    bench.succeeds(bash("true")).await;
    assert!(!system_prompt(&bench).contains("Git repository"), "a stand-in is no repository");
    bench.put("../.jucode/saved", "{}");
    fs::rename(bench.at("../.jucode/saved"), bench.at("../.jucode/auth.json")).unwrap();

    bench.session = first;
    bench.fails(last_line(&shell, "mkdir -p .claude/a || cat ~/.jucode/auth.json"), "No such file").await;
    eventually("the stand-ins are gone", || bench.names_in(".") == ["up"]).await;
}

#[tokio::test]
async fn an_interrupt_ends_every_process() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    let execution = bench.client.start(&bench.session, &[bash("(env -i setsid sleep 7101 &); sleep 7101")]).await;
    eventually("both sleep", || bench.daemon.running("7101") >= 2).await;
    bench.client.send("interrupt", json!({"session": bench.session})).await;
    bench.client.finish(&execution, "interrupted").await;
    assert_eq!(bench.daemon.running("7101"), 0);
    eventually("the stand-ins are gone", || bench.names_in(".").is_empty()).await;
}

#[tokio::test]
async fn the_background_lives_until_its_session_ends_however_that_comes() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    for ending in ["close", "stop", "crash"] {
        bench.succeeds(bash("env -i setsid sleep 7102 >/dev/null 2>&1 &")).await;
        bench.succeeds(bash("true")).await;
        eventually("it sleeps", || bench.daemon.running("7102") == 1).await;
        assert!(bench.at(".git").is_dir(), "{ending}: it is still guarded");
        match ending {
            "close" => drop(bench.client.call("session_close", json!({"session": bench.session})).await),
            "stop" => drop(bench.daemon.signal(Signal::TERM).await),
            _ => {
                bench.daemon.crash().await;
                bench.daemon.start().await;
            }
        }
        eventually(ending, || bench.daemon.running("7102") == 0 && bench.names_in(".").is_empty()).await;
        if ending == "stop" {
            bench.daemon.start().await;
        }
        bench.client = bench.daemon.connect().await;
        bench.move_to(".", "auto-edit").await;
    }
}

#[tokio::test]
async fn input_asks_as_the_command_that_gets_it_would() {
    let rules = json!([{"prefix": "drop", "action": "forbid"}]);
    let mut bench = Bench::new("auto-edit", json!({"command_rules": rules})).await;
    let inside = start_shell(&mut bench).await;
    bench.fails(last_line(&inside, "drop it"), "forbid `drop`").await;
    bench.fails(last_line(&inside, "touch ../outside"), "Read-only").await;

    let escalated = tool("bash", json!({"command": "sh", "yield_time_ms": 0, "escalate": true}));
    let outside = bench.asks(escalated, allow()).await.1["session_id"].clone();
    bench.asks(last_line(&outside, "touch ../outside"), allow()).await;
    assert!(bench.at("../outside").exists());

    let started_wider = start_shell(&mut bench).await;
    bench.command("/sandbox read-only", "info").await;
    bench.asks(last_line(&started_wider, "touch late"), deny()).await;
}
