use super::*;
use crate::support::assert_has;

fn record(done: &str) -> Step {
    say(&format!("```json\n{}\n```", json!({"goal": "A health check", "done": [done]})))
}

impl Board {
    /// The request to the title model that has these words.
    async fn asked(&self, words: &str) -> String {
        let is_it = |request: &Recorded| !request.has_tools() && request.body.to_string().contains(words);
        self.daemon.model.request(is_it).await.user_messages().remove(0)
    }
}

#[tokio::test]
async fn each_turn_rewrites_the_record_a_bad_answer_keeps_it_and_a_new_session_starts_from_it() {
    let mut it = Board::open().await;
    it.call("requirement_link", json!({})).await;
    it.daemon.model.answer_titles(record("The route"));
    it.turn(&[say("first reply")]).await;
    let row = it.until(json!({"progress": {"goal": "A health check", "done": ["The route"], "next": []}})).await;
    assert!(row["progress_at"].is_u64());

    // One requirement's requests go one after the other, so each shows what the one before has left.
    for (answer, reply) in [(say("I can't"), "second reply"), (fail(400), "third reply"), (say("{}"), "fourth reply")] {
        it.daemon.model.answer_titles(answer);
        it.turn(&[say(reply)]).await;
        let prompt = it.asked(reply).await;
        assert!(prompt.contains("The route") && prompt.contains("first reply"), "{prompt}");
    }
    let replied = it.call("requirement_reply", json!({"new_session": true})).await;
    let message = it.client.take(json!({"type": "user_message", "session": replied["session"]})).await;
    assert!(message["content"].as_str().unwrap().contains("The route"));
    it.until(json!({"sessions": [it.session, replied["session"]]})).await;
}

#[tokio::test]
async fn a_late_answer_never_overwrites_a_newer_change() {
    let mut it = Board::open().await;
    it.call("requirement_link", json!({})).await;
    it.daemon.model.answer_titles(gate("late").then(record("Stale")));
    it.turn(&[say("a reply")]).await;
    it.asked("a reply").await;
    it.call("requirement_update", json!({"text": "The first words, which go on for more than forty characters"})).await;
    it.asked("The first words").await;

    it.daemon.model.answer_titles(gate("fresh").then(say("“A newer title”")));
    let words = "The newer words, which also go on for more than forty characters";
    it.call("requirement_update", json!({"text": words})).await;
    it.daemon.model.open("late");
    assert!(it.asked("Requirement:\\nThe newer words").await.contains("Previous record:\nnull"));
    it.until(json!({"title": &words[..40], "title_auto": false, "progress": null})).await;
    it.daemon.model.open("fresh");
    it.until(json!({"title": "A newer title", "title_auto": true, "progress": null})).await;
}

#[tokio::test]
async fn what_a_crash_kept_the_title_model_from_answering_is_asked_again() {
    let mut it = Board::open().await;
    it.call("requirement_link", json!({})).await;
    it.daemon.model.answer_titles(stall());
    it.turn(&[say("a reply")]).await;
    it.asked("a reply").await;
    it.daemon.crash().await;
    it.daemon.model.answer_titles(record("The route"));
    it.restart().await;
    it.until(json!({"progress": {"done": ["The route"]}})).await;

    it.daemon.model.answer_titles(stall());
    it.call("requirement_create", json!({"text": "Some words, which go on for more than forty characters"})).await;
    it.daemon.crash().await;
    it.daemon.model.answer_titles(say("A title"));
    it.restart().await;
    until(&mut it.client, "R-2", json!({"title": "A title", "title_auto": true})).await;
    assert_has(&it.stored(), json!({"requirements": [{"owed": null}, {"owed": null}]}));
}

#[tokio::test]
async fn a_turn_is_recorded_though_a_queued_message_has_begun_the_next() {
    let mut it = Board::open().await;
    it.call("requirement_link", json!({})).await;
    it.client.start(&it.session, &[gate("first").then(repeat("built ", 2))]).await;
    it.client.start(&it.session, &[stall()]).await;
    it.daemon.model.open("first");
    assert!(it.asked("built built").await.ends_with("reply:\nbuilt built"));
}
