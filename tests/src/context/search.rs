use std::os::unix::fs::PermissionsExt;

use super::*;

impl Rig {
    async fn hits(&mut self, query: &str) -> Vec<Value> {
        self.client.call("session_search", json!({"query": query})).await["hits"].as_array().unwrap().clone()
    }

    async fn snippets(&mut self, query: &str) -> Vec<String> {
        self.hits(query).await.iter().map(|hit| hit["snippet"].as_str().unwrap().to_owned()).collect()
    }

    fn index(&self) -> std::path::PathBuf {
        self.daemon.state().join("search.sqlite3")
    }

    /// Writes these replies as another engine's session in another process would.
    fn write_session(&self, session: &str, replies: &[&str]) {
        let header = json!({"session_id": session, "workspace": self.daemon.project, "engine": "claude"});
        let replies = replies.iter().zip(2..).map(|(text, seq)| line(session, seq, "reply", json!({"text": text})));
        let journal = line(session, 1, "session", header) + &replies.collect::<String>();
        crate::sessions::append(&self.daemon.journal(session), &journal);
    }
}

#[tokio::test]
async fn a_hit_has_what_it_takes_to_show_and_open_it() {
    let mut rig = Rig::new(json!({})).await;
    rig.turn("one", &[say("The Zebra is here")]).await;
    rig.turn("two", &[say("nothing")]).await;
    rig.client.call("session_meta", json!({"session": rig.session, "title": "Animals"})).await;
    assert!(!rig.index().exists(), "a turn has paid for the index");

    let hits = rig.hits("zebr").await;
    let expected = json!({
        "session": rig.session, "role": "assistant", "snippet": "The Zebra is here", "marks": [[4, 8]],
        "title": "Animals", "cwd": rig.daemon.project, "engine": "jucode", "listed": true,
    });
    assert!(hits.len() == 2 && contains(&hits[0], &expected) && hits[1]["role"] == "user", "{hits:?}");
    let page = json!({"session": rig.session, "before": hits[0]["before"], "limit": 1});
    assert_eq!(rig.client.call("transcript_page", page).await["items"][0]["content"], "The Zebra is here");
    assert_eq!(fs::metadata(rig.index()).unwrap().permissions().mode() & 0o777, 0o600);

    let first = rig.client.call("session_search", json!({"query": "zebra", "limit": 1})).await;
    assert_eq!((first["hits"].as_array().unwrap().len(), &first["has_more"]), (1, &json!(true)));
    assert_eq!(rig.client.refusal("session_search", json!({"query": "a", "limit": 0})).await["code"], "bad_request");
    assert_eq!(rig.client.refusal("session_search", json!({"query": "a".repeat(5000)})).await["code"], "too_large");
}

#[tokio::test]
async fn words_of_any_script_are_found_and_a_query_is_only_text() {
    let mut rig = Rig::new(json!({})).await;
    let texts = [
        "数据库迁移已经完成",
        "搬迁，移动",
        "用Rust写的🚀",
        "Café crème",
        "ファイルを保存",
        "a NEAR b OR \"c\"",
        "src/main_loop.rs",
        "데이터베이스를",
        "│left│right│ ⏳pending ©2024",
    ];
    rig.write_session("other", &texts);
    for (query, expected) in [
        ("迁移", &[0][..]),
        ("迁", &[1, 0]),
        ("库 完成", &[0]),
        ("移迁", &[]),
        ("搬迁，移动。", &[1]),
        ("rust", &[2]),
        ("用rust写", &[2]),
        ("🚀", &[2]),
        ("CAFE", &[3]),
        ("保存", &[4]),
        ("NEAR(a", &[]),
        ("OR \"c", &[5]),
        ("cafe OR rust", &[]),
        ("text:cafe", &[]),
        ("-cafe ^creme*", &[3]),
        ("main_loop.rs", &[6]),
        ("데이터", &[7]),
        ("right pending 2024", &[8]),
        ("left│right", &[8]),
        ("'; DROP TABLE pages; --", &[]),
        ("\" * \0 a\0b", &[]),
        ("", &[]),
    ] {
        assert_eq!(rig.snippets(query).await, expected.iter().map(|&at| texts[at]).collect::<Vec<_>>(), "{query}");
    }
    assert!(contains(&rig.hits("保存").await[0], &json!({"session": "other", "engine": "claude", "listed": false})));
}

#[tokio::test]
async fn the_index_catches_up_and_rebuilds_itself() {
    let mut rig = Rig::new(json!({})).await;
    rig.write_session("other", &["walrus one"]);
    assert_eq!(rig.snippets("walrus").await, ["walrus one"]);
    let (journal, second) = (rig.daemon.journal("other"), line("other", 3, "reply", json!({"text": "walrus two"})));
    crate::sessions::append(&journal, &format!("damage\n{}", &second[..40]));
    assert_eq!(rig.snippets("walrus").await, ["walrus one"]);
    rig.restart(|_| crate::sessions::append(&journal, &second[40..])).await;
    let both = ["walrus two", "walrus one"];
    assert_eq!(rig.snippets("walrus").await, both);

    let whole = fs::read(rig.index()).unwrap();
    let scrambled = [&whole[..4096], &vec![0x55; whole.len() - 4096]].concat();
    for damaged in [&whole[..whole.len() / 2], &scrambled, b"no database at all", b""] {
        fs::write(rig.index(), damaged).unwrap();
        assert_eq!(rig.snippets("walrus").await, both);
    }
    fs::remove_file(rig.index()).unwrap();
    assert_eq!(rig.snippets("walrus").await, both);

    crate::sessions::append(&journal, &line("other", 4, "branch", json!({"from": 2, "label": ""})));
    assert_eq!(rig.snippets("walrus").await, ["walrus one"]);
    fs::remove_file(&journal).unwrap();
    rig.write_session("other", &["walrus anew"]);
    assert_eq!(rig.snippets("walrus").await, ["walrus anew"]);
    fs::remove_file(&journal).unwrap();
    assert_eq!(rig.hits("walrus").await.len(), 0);
}

#[tokio::test]
async fn a_hidden_session_is_left_out_and_a_deleted_one_leaves_no_word_behind() {
    let mut rig = Rig::new(json!({})).await;
    rig.write_session("other", &["kept words"]);
    rig.turn("xylophonist", &[]).await;
    for (hidden, hits) in [(true, 0), (false, 1)] {
        rig.client.call("session_meta", json!({"session": rig.session, "hidden": hidden})).await;
        assert_eq!(rig.hits("xylophonist").await.len(), hits);
    }
    let holds = |rig: &Rig, word: &str| String::from_utf8_lossy(&fs::read(rig.index()).unwrap()).contains(word);
    assert!(holds(&rig, "ylophonist"));
    rig.client.call("session_delete", json!({"session": rig.session})).await;
    assert!(!holds(&rig, "ylophonist") && holds(&rig, "kept words"));
    assert_eq!((rig.hits("xylophonist").await.len(), rig.hits("kept").await.len()), (0, 1));
}
