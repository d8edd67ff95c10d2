use super::*;
use crate::support::assert_has;

impl Board {
    /// Has the agent's session make these calls, and returns what it reads of them.
    async fn use_tool(&mut self, calls: Value) -> Vec<String> {
        let steps: Vec<_> = calls.as_array().unwrap().iter().map(|call| tool("requirements", call.clone())).collect();
        self.turn(&steps).await;
        let mut results = self.daemon.model.turn_requests().pop().unwrap().tool_results();
        results.split_off(results.len() - steps.len())
    }
}

#[tokio::test]
async fn an_agent_reads_records_progress_and_proposes_and_the_user_decides() {
    let mut it = Board::open().await;
    let project = it.add_project().await;
    it.client
        .call("agent_create", json!({"agent": "ops", "name": "Ops", "cwd": it.daemon.project, "project": project}))
        .await;
    it.session = it.client.call("session_create", json!({"agent": "ops"})).await["session"].as_str().unwrap().into();
    let create = |text| json!({"action": "propose_create", "text": text, "reason": "Seen in the logs"});
    let close =
        |id, outcome| json!({"action": "propose_close", "requirement": id, "reason": "Shipped", "outcome": outcome});
    let results = it
        .use_tool(json!([
            create("Rotate logs"),
            create("Rotate logs"),
            create("Rewrite it all"),
            {"action": "list"},
            {"action": "list", "project": "none", "state": "idea"},
            {"action": "progress", "requirement": "R-1", "done": ["a"], "note": "old"},
            {"action": "progress", "requirement": "R-1", "done": ["a", "b"], "note": "new"},
            {"action": "get", "requirement": "R-1"},
            close("R-2", "done"),
            close("R-1", "open"),
            close("R-1", "done"),
        ]))
        .await;
    let read = |at: usize| serde_json::from_str::<Value>(&results[at]).unwrap();
    assert_has(&read(3), json!({"requirements": [{"id": "R-3"}, {"id": "R-2", "state": "proposed"}]}));
    assert_has(&read(4), json!({"requirements": [{"id": "R-1"}]}));
    assert_has(&read(7), json!({"requirement": {"progress": {"done": ["a", "b"], "note": "new"}}}));
    assert!(results[8].contains("only an idea or an open") && results[9].contains("`done` or `parked`"), "{results:?}");

    let proposal = json!({"kind": "create", "agent": "ops", "session": it.session, "reason": "Seen in the logs"});
    until(
        &mut it.client,
        "R-2",
        json!({"status": "proposed", "source": "agent", "project": project, "proposal": proposal}),
    )
    .await;
    it.until(json!({"status": "proposal", "proposal": {"kind": "close", "outcome": "done"}})).await;
    for (requirement, accept) in [("R-1", false), ("R-2", true), ("R-3", false)] {
        it.call("requirement_proposal", json!({"requirement": requirement, "accept": accept})).await;
    }
    let idea = json!({"state": "idea", "proposal": null});
    assert_has(&it.stored(), json!({"requirements": [idea, idea]}));
    it.refused("requirement_proposal", json!({"accept": true}), "no proposal").await;

    it.begin(false).await;
    it.use_tool(json!([close("R-1", "done"), close("R-1", "parked")])).await;
    it.call("requirement_proposal", json!({"accept": true})).await;
    it.until(json!({"status": "parked", "gate": null, "proposal": null})).await;
}
