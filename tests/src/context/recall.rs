use super::*;

impl Rig {
    async fn recall(&mut self, arguments: Value) -> String {
        self.turn("look", &[tool("recall", arguments)]).await;
        self.last_request().tool_results().pop().unwrap()
    }
}

#[tokio::test]
async fn recall_finds_and_pages_what_the_model_was_never_shown() {
    let mut rig = Rig::new(json!({})).await;
    rig.turn("run", &[bash("seq 5000; echo needle $((111 * 7))777; seq 5000")]).await;
    assert!(!rig.last_request().tool_results()[0].contains("777777"));
    let index = rig.daemon.journal(&rig.session).with_file_name("memory.sqlite3");
    assert!(!index.exists(), "a turn has paid for the index");

    let seq = rig.records("tool_finished")[0]["seq"].clone();
    let found = rig.recall(json!({"query": "needle"})).await;
    assert!(found.contains("needle 777777") && found.contains(&format!("[seq {seq}, offset ")), "{found}");
    assert!(found.contains("result of bash") && found.contains("user request"), "{found}");
    let page = rig.recall(json!({"seq": seq})).await;
    assert!(page.contains("]\n1\n2\n3\n") && page.ends_with("go on at offset 8192.]"), "{page}");
    assert!(rig.recall(json!({"seq": seq, "offset": 23_000})).await.contains("5000\nneedle 777777\n1\n"));

    fs::write(&index, "damaged ".repeat(1000)).unwrap();
    assert!(rig.recall(json!({"query": "nowhere 777777", "seq": seq})).await.contains("needle 777777"));
}

#[tokio::test]
async fn recall_has_the_whole_of_both_streams() {
    let mut rig = Rig::new(json!({})).await;
    rig.turn("build", &[bash("seq 9000; (seq 5000; echo needle $((111 * 7)); seq 5000) >&2")]).await;
    assert!(rig.recall(json!({"query": "needle"})).await.contains("needle 777"));
}

#[tokio::test]
async fn recall_says_what_is_wrong_and_knows_only_its_own_branch_and_session() {
    let mut rig = Rig::new(json!({})).await;
    let other = rig.client.session(&rig.daemon.project).await;
    rig.client.turn(&other, &[bash("echo else''where")]).await;
    rig.turn("first", &[]).await;
    rig.turn("second", &[bash("echo aban''doned")]).await;
    let (kept, left) = (rig.records("turn_ended")[0]["seq"].clone(), rig.records("tool_finished")[0]["seq"].clone());
    rig.restart(|rig| rig.append("branch", json!({"from": kept, "label": ""}))).await;
    assert!(!rig.recall(json!({"query": "abandoned elsewhere"})).await.contains("result of"));
    for (arguments, words) in [
        (json!({}), "Give `query`"),
        (json!({"seq": left}), "no message or result at seq"),
        (json!({"seq": rig.records("user")[0]["seq"], "offset": 1e30}), "past the record's end"),
        (json!({"query": "\"*("}), "Nothing in this conversation matches"),
    ] {
        let output = rig.recall(arguments).await;
        assert!(output.contains(words), "{output}");
    }
}

#[tokio::test]
async fn archived_output_that_bears_on_the_request_comes_back_with_a_compaction() {
    let mut rig = Rig::new(window(24_000)).await;
    rig.turn("check", &[bash("echo billing port $((6000 + 543)); seq 500")]).await;
    for _ in 0..8 {
        rig.turn("chat", &[]).await;
    }
    rig.command("/compact", "info", "now holds").await;
    rig.turn("fix billing", &vec![bash("seq 10001 11500"); 6]).await;
    assert!(rig.last_request().user_messages()[0].contains("billing port 6543"));
}
