use super::*;

impl Board {
    /// How many of the session's messages have these words.
    async fn messages_with(&mut self, words: &str) -> usize {
        let items = self.client.transcript(&self.session).await;
        items.iter().filter(|item| item["role"] == "user" && item["content"].as_str().unwrap().contains(words)).count()
    }

    /// Edits the stored requirement while no daemon runs.
    async fn crash_with(&mut self, edit: impl FnOnce(&mut Value)) {
        self.daemon.crash().await;
        let mut stored = self.stored();
        edit(&mut stored["requirements"][0]);
        fs::write(self.file(), stored.to_string()).unwrap();
        self.restart().await;
    }
}

#[tokio::test]
async fn a_queued_message_recovers_behind_the_gate_and_a_cut_off_step_is_not_answered() {
    let mut it = Board::open().await;
    it.call("requirement_begin", json!({"lang": "en", "text": script("", &[gate("step")])})).await;
    it.daemon.model.reached("step").await;
    it.daemon.crash().await;
    it.restart().await;
    it.until(json!({"status": "review", "gate": {"answered": false}})).await;

    it.client.start(&it.session, &[gate("again")]).await;
    it.daemon.model.reached("again").await;
    it.client.start(&it.session, &[write("early")]).await;
    it.daemon.crash().await;
    it.restart().await;
    it.until(json!({"status": "confirm"})).await;
    assert!(!it.made("early"));
    assert_eq!(it.messages_with("[Requirement R-1]").await, 1);
}

#[tokio::test]
async fn a_steps_message_is_sent_once_on_whichever_side_of_its_delivery_the_daemon_dies() {
    let mut it = Board::open().await;
    it.begin(false).await;
    let session = it.session.clone();
    let unsent = |key: &Value, text: &str| json!({"session": session, "key": key, "text": text, "images": []});
    it.crash_with(|row| {
        row["unsent"] = unsent(&row["step"]["key"], "[Requirement R-1]");
        row["gate"]["answered"] = json!(false);
    })
    .await;
    it.until(json!({"status": "confirm"})).await;
    assert_eq!(it.messages_with("[Requirement R-1]").await, 1);

    let mut go = unsent(&json!("gate-go"), &script("To work", &[bash("echo once >> built")]));
    go["mode"] = json!("full-access");
    for _ in 0..2 {
        it.crash_with(|row| (row["unsent"], row["gate"], row["step"]) = (go.clone(), Value::Null, Value::Null)).await;
        it.until(json!({"status": "review"})).await;
    }
    assert_eq!(fs::read_to_string(it.daemon.project.join("built")).unwrap(), "once\n");
    assert_eq!(it.messages_with("To work").await, 1);
}

#[tokio::test]
async fn a_message_that_is_refused_after_a_crash_says_why_and_goes_once_its_session_opens() {
    let mut it = Board::open().await;
    it.begin(false).await;
    let (project, away) = (it.daemon.project.clone(), it.daemon.home.join("away"));
    fs::rename(&project, &away).unwrap();
    let unsent = json!({"session": it.session, "key": "gate-late", "text": "Once more", "images": []});
    it.crash_with(|row| {
        (row["unsent"], row["step"]["key"], row["gate"]["answered"]) = (unsent, json!("gate-late"), json!(false));
    })
    .await;
    let row = it.until(json!({"status": "failed"})).await;
    assert!(row["last_reply"].as_str().unwrap().contains(project.to_str().unwrap()), "{row}");
    it.refused("requirement_confirm", json!({}), "has not taken this step's message").await;

    fs::rename(&away, &project).unwrap();
    it.call("session_open", json!({})).await;
    it.until(json!({"status": "confirm"})).await;
    assert_eq!(it.messages_with("Once more").await, 1);
}

#[tokio::test]
async fn a_message_that_waits_in_a_damaged_file_goes_once_that_is_mended() {
    let mut it = Board::open().await;
    it.begin(false).await;
    it.daemon.crash().await;
    let mut stored = it.stored();
    stored["requirements"][0]["unsent"] = json!({"session": it.session, "key": "late", "text": "More", "images": []});
    fs::write(it.file(), "{").unwrap();
    it.restart().await;
    fs::write(it.file(), stored.to_string()).unwrap();
    it.until(json!({"status": "confirm"})).await;
    assert_eq!(it.messages_with("More").await, 1);
}

#[tokio::test]
async fn a_process_without_the_daemon_is_held_too() {
    let mut it = Board::open().await;
    it.begin(false).await;
    it.call("session_close", json!({})).await;
    let task = script("do", &[write("early"), echo()]);
    let output = it.daemon.cli(&["run", "--session", &it.session, "--approval-mode", "full-access", &task]).await;
    assert!(format!("{output:?}").contains("Refused: the session is read-only"), "{output:?}");
    assert!(!it.made("early"));
}
