//! `jucode agent`.

use super::*;
use crate::support::assert_has;

async fn agent(it: &Office, arguments: &[&str]) -> (i32, String, String) {
    let output = it.daemon.cli(&[&["agent"], arguments].concat()).await;
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[tokio::test]
async fn agents_are_made_listed_and_written_to() {
    let mut it = Office::open().await;
    let (code, out, _) =
        agent(&it, &["create", "docs", "--role", "Proofread", "--sandbox", "read-only", "--no-network"]).await;
    assert_eq!((code, out.as_str()), (0, "docs\n"));
    let listed: Value = serde_json::from_str(&agent(&it, &["list", "--json"]).await.1).unwrap();
    assert_has(
        &listed,
        json!([{"id": "docs", "cwd": it.daemon.project, "sandbox": "read-only", "network": false}, {}]),
    );

    let (code, out, err) = agent(&it, &["send", "docs", &script("go", &[say("All clear")])]).await;
    assert_eq!((code, out.as_str()), (0, "All clear\n"), "{err}");
    assert_eq!(agent(&it, &["send", "docs", &script("go", &[fail(400)])]).await.0, 2);
    let (_, message, _) = agent(&it, &["send", "docs", "--new", "--detach", "--key", "k", "hi"]).await;
    it.finish(message.trim(), "completed").await;
    assert!(agent(&it, &["send", "docs", "--key", "k", "hi"]).await.2.contains("nothing runs again"));

    it.write("agent.json", "{");
    let (_, out, err) = agent(&it, &["ls"]).await;
    let rows: Vec<_> = out.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1..], ["docs idle jucode 2 Proofread", "ops broken jucode 0 The role of ops"]);
    assert!(err.contains("ops: agent.json: line 1"), "{err}");
    let (code, _, err) = agent(&it, &["send", "nobody", "hi"]).await;
    assert_eq!((code, err.as_str()), (1, "jucode: there is no agent \"nobody\"\n"));
}
