//! Cells under approvals, plan mode, command rules, the sandbox and the start gate.

use jucode_testkit::echo;

use super::*;
use crate::requirements::until;

impl Bench {
    async fn mode(&mut self, mode: &str) {
        self.call("set_approval_mode", json!({"mode": mode})).await;
    }

    /// What the model is told of this cell, once a person has answered its card, if they are to.
    async fn told_of(&mut self, code: &str, decision: Option<&str>) -> String {
        let turn = self.client.start(&self.session, &[python(code), echo()]).await;
        if let Some(decision) = decision {
            let card = self.client.take(json!({"type": "approval_request", "name": "python", "summary": code})).await;
            self.call("approve", json!({"call_id": card["call_id"], "decision": decision})).await;
        }
        jucode_testkit::text_of(&self.client.finish(&turn, "completed").await)
    }
}

#[tokio::test]
async fn an_agents_cell_asks_as_a_command_does() {
    let mut bench = Bench::sandboxed().await;
    bench.mode("manual").await;
    says(bench.told_of("x = 1", Some("deny")).await, "denied");
    bench.mode("plan").await;
    says(bench.told_of("x = 2", None).await, "plan mode");
    assert_eq!((bench.kernels(), &bench.notebook().await["cells"]), (0, &json!([])));
    bench.python("x = 3").await;
    bench.mode("auto-edit").await;
    assert_eq!(bench.told_of("x + 1", None).await, "4");

    bench.mode("manual").await;
    bench.call("unwatch", json!({})).await;
    says(bench.told_of("x = 5", None).await, "deferred");
    let action = bench.client.take(json!({"type": "action_deferred"})).await;
    bench.call("decide_action", json!({"action": action["id"], "decision": "allow"})).await;
    assert_eq!(bench.client.take(json!({"type": "cell_queued", "code": "x = 5"})).await["author"], "agent");
    assert_eq!(bench.python("x").await, "5");
}

#[tokio::test]
async fn a_rule_against_the_interpreter_holds_for_the_agents_cells() {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"command_rules": [{"prefix": "python3", "action": "forbid"}]}));
    says(Bench::on(daemon).await.told_of("1", None).await, "rules forbid `python3`");
}

#[tokio::test]
async fn a_kernel_is_in_the_sessions_sandbox_and_follows_its_changes() {
    let mut bench = Bench::sandboxed().await;
    bench.python("x = open('inside', 'w')").await;
    let read_token = format!("print(open({:?}).read())", bench.daemon.state().join("token"));
    assert!(!bench.run("python", &read_token, "error").await.contains(&bench.daemon.token()));

    let running = bench.begin(ENDLESS).await;
    let waiting = bench.queue("python", "open('later', 'w')").await;
    let statuses = ["ok", "error", "running", "queued"].map(|it| json!({"metadata": {"jucode": {"status": it}}}));
    assert_has(&bench.export().await["cells"], json!(statuses));
    bench.call("command", json!({"input": "/sandbox read-only"})).await;
    while !bench.client.take(json!({"type": "info"})).await["message"].as_str().unwrap().contains("read-only") {}
    bench.call("cell_interrupt", json!({"cell": running})).await;
    let refused = bench.ended(&waiting, "error").await;
    says(&refused, "new kernel");
    assert!(bench.daemon.project.join("inside").exists() && !bench.daemon.project.join("later").exists(), "{refused}");
}

#[tokio::test]
async fn the_start_gate_ends_a_writable_kernel_and_refuses_cells() {
    let mut bench = Bench::open().await;
    let running = bench.begin(ENDLESS).await;
    bench.client.call("requirement_create", json!({"text": "Add a chart"})).await;
    bench.call("requirement_begin", json!({"requirement": "R-1", "mode": "all"})).await;
    until(&mut bench.client, "R-1", json!({"status": "confirm"})).await;
    bench.ended(&running, "interrupted").await;
    assert_eq!(bench.kernels(), 0);

    bench.refused("cell_run", json!({"language": "python", "code": "1"}), "conflict", "start gate").await;
    bench.refused("notebook_recover", json!({}), "conflict", "start gate").await;
    says(bench.told_of("open('early', 'w')", Some("allow")).await, "Error");
    assert!(!bench.daemon.project.join("early").exists());

    bench.client.call("requirement_confirm", json!({"requirement": "R-1"})).await;
    until(&mut bench.client, "R-1", json!({"status": "review", "gate": null})).await;
    bench.python("open('built', 'w')").await;
}
