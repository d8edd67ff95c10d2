//! The built-in engine against a real model server. `scripts/test-real-model` runs this.

use std::process::Stdio;

use jucode_testkit::*;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// llama.cpp on a free port, and its base URL.
async fn serve() -> (Child, String) {
    let mut command = Command::new("llama-server");
    command.arg("--model").arg(std::env::var_os("GGUF").expect("GGUF names a model"));
    command.args(["--host", "127.0.0.1", "--port", "0", "--offline", "--parallel", "1", "--temp", "0"]);
    let mut server = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().expect("llama-server starts");
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    loop {
        let line = within("llama-server listens", log.next_line()).await.unwrap().expect("llama-server runs");
        if let Some((_, address)) = line.split_once("server is listening on ") {
            tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
            return (server, format!("{}/v1", address.trim()));
        }
    }
}

#[tokio::test]
#[ignore = "needs llama.cpp and a model: run scripts/test-real-model"]
async fn a_real_model_streams_turns_over_each_api() {
    let (_server, base_url) = serve().await;
    for api in ["chat", "responses", "anthropic"] {
        let mut daemon = Daemon::new().await;
        let models = json!([{"name": "real", "context_window": 8192, "max_output_tokens": 200}]);
        daemon.configure(json!({"protocol": api, "base_url": base_url, "model": "real", "models": models}));
        daemon.start().await;
        let mut client = daemon.connect().await;
        let session = client.session(&daemon.project).await;
        for (question, answer) in
            [("What is the capital of France?", "Paris"), ("What is the capital of Italy?", "Rome")]
        {
            let admitted = client.call("user_message", json!({"session": session, "content": question})).await;
            let frames = client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;
            let deltas = frames.iter().filter(|frame| frame["type"] == "assistant_delta").count();
            let usage = frames.iter().find(|frame| frame["type"] == "usage").expect("the turn's usage");
            println!("{api}: {:?} in {deltas} deltas; {usage}", text_of(&frames));
            assert!(text_of(&frames).contains(answer) && deltas > 1);
            assert!(usage["input_tokens"].as_u64() > Some(0) && usage["output_tokens"].as_u64() > Some(0));
        }
    }
}
