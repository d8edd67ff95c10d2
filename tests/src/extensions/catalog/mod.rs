//! Listing and installing skills. One server on loopback plays the marketplace, and another GitHub.

mod github;
mod packages;

use std::{fs, path::PathBuf};

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::assert_error;

const MARKETPLACE: &str = "/v1/skills/marketplace";

struct Shop {
    daemon: Daemon,
    market: Gateway,
    github: Gateway,
    client: Client,
}

impl Shop {
    async fn open() -> Self {
        let mut daemon = Daemon::new().await;
        // The later one is the home's gateway.
        let (github, market) = (Gateway::of(&mut daemon).await, Gateway::of(&mut daemon).await);
        let raw = format!("{}/raw", github.url());
        daemon.configure(json!({"github_api_url": github.url(), "github_raw_url": raw})).start().await;
        Self { client: daemon.connect().await, daemon, market, github }
    }

    fn offer(&self, skills: Value) {
        self.market.reply(MARKETPLACE, 200, json!({"skills": skills, "default_skill_ids": ["notes"]}));
    }

    fn skills(&self) -> PathBuf {
        self.daemon.home.join(".jucode/skills")
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.skills().join(path)).unwrap()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.skills().join(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    async fn install(&mut self, source: &str, skill: &str) -> Value {
        self.client.call("skill_install", json!({"source": source, "skill": skill})).await
    }

    async fn refused(&mut self, source: &str, skill: &str, code: &str, words: &str) {
        assert_error(
            &self.client.refusal("skill_install", json!({"source": source, "skill": skill})).await,
            code,
            words,
        );
    }

    async fn catalog(&mut self) -> Value {
        self.client.call("skills_catalog", json!({})).await
    }
}

#[tokio::test]
async fn both_sources_are_listed_and_a_failing_marketplace_is_a_warning() {
    let mut shop = Shop::open().await;
    let bundled = shop.catalog().await;
    assert!(contains(&bundled, &json!({"warnings": [], "installDir": shop.skills()})), "{bundled}");
    let rows = bundled["skills"].as_array().unwrap();
    let kept_back: Vec<_> = rows.iter().filter(|row| row["redistributable"] == false).map(|row| &row["id"]).collect();
    assert_eq!((rows.len(), json!(kept_back)), (17, json!(["docx", "pdf", "pptx", "xlsx"])));

    let login = shop.market.sign_in(&shop.daemon, 3600);
    shop.offer(json!([
        {"id": "notes", "name": "Zeal", "description": "d", "tags": ["t"]},
        {"id": "b", "name": "apple", "tags": null},
        {"id": "off", "enabled": false},
        {"id": "NOTES"}, {"id": ".."}, 7,
    ]));
    let catalog = shop.catalog().await;
    let first = json!([
        {"id": "b", "source": "jucode", "isDefault": false, "license": "", "homepage": "", "redistributable": true},
        {"id": "notes", "description": "d", "tags": ["t"], "isDefault": true, "installed": false},
        {"id": "algorithmic-art", "source": "anthropic", "license": "Apache-2.0"},
    ]);
    assert!(contains(&json!(catalog["skills"].as_array().unwrap()[..3]), &first), "{catalog}");
    assert!(catalog["warnings"][0].as_str().unwrap().contains("3, the first being \"NOTES\""), "{catalog}");
    let asked = shop.market.requests(MARKETPLACE);
    assert!(!asked[0].headers.contains_key("authorization"));
    assert_eq!(asked[1].headers["authorization"], format!("Bearer {}", login["access_token"].as_str().unwrap()));

    shop.market.hold(MARKETPLACE);
    shop.client.send("skills_catalog", json!({"id": "slow"})).await;
    shop.market.first(3, MARKETPLACE).await;
    shop.client.call("ping", json!({})).await;
    shop.market.reply(MARKETPLACE, 502, json!({"message": "out of order"}));
    shop.market.release(MARKETPLACE);
    let catalog = shop.client.take(json!({"id": "slow", "skills": bundled["skills"]})).await;
    assert!(catalog["warnings"][0].as_str().unwrap().contains("out of order"));
    shop.refused("jucode", "notes", "unavailable", "out of order").await;
    assert!(shop.github.requests("/").is_empty());
}

#[tokio::test]
async fn inline_content_is_installed_for_either_backend_and_the_next_turn_has_it() {
    let mut shop = Shop::open().await;
    let session = shop.client.session(&shop.daemon.project).await;
    shop.offer(json!([{"id": "../My Notes", "description": "Takes \"notes\":\nwell", "content": "Write it down."}]));
    assert_eq!(shop.install("jucode", "../My Notes").await["path"], json!(shop.skills().join("---my-notes")));
    assert_eq!(shop.catalog().await["skills"][0]["installed"], true);
    shop.client.turn(&session, &[say("ok")]).await;
    let prompt = shop.daemon.model.turn_requests()[0].body["messages"][0]["content"].take();
    assert!(prompt.as_str().unwrap().contains("my-notes: Takes \"notes\": well"), "{prompt}");

    let whole = "---\ndescription: d\n---\nAs it is.";
    shop.offer(json!([{"id": "notes", "content": whole}, {"id": "zero"}]));
    let for_claude = json!({"source": "jucode", "skill": "notes", "backend": "claude"});
    shop.client.call("skill_install", for_claude.clone()).await;
    assert_eq!(fs::read_to_string(shop.daemon.home.join(".claude/skills/notes/SKILL.md")).unwrap(), whole);
    assert_eq!(shop.client.call("skills_catalog", json!({"backend": "claude"})).await["skills"][0]["installed"], true);
    assert_eq!(shop.catalog().await["skills"][0]["installed"], false);
    shop.refused("jucode", "zero", "unavailable", "no content").await;
    shop.refused("jucode", "other", "not_found", "no skill `other`").await;

    let device = shop.daemon.pair(&mut shop.client, "phone").await;
    let mut phone = shop.daemon.connect_as(&device).await.unwrap();
    for op in ["skills_catalog", "skill_install", "skill_remove"] {
        assert_eq!(phone.refusal(op, for_claude.clone()).await["code"], "forbidden");
    }
}

#[tokio::test]
async fn only_an_installed_skill_is_removed_and_a_link_is_not_followed() {
    let mut shop = Shop::open().await;
    shop.offer(json!([{"id": "Notes", "content": "Write it down."}]));
    shop.install("jucode", "Notes").await;
    let kept = shop.daemon.project.join("SKILL.md");
    fs::write(&kept, "Mine.").unwrap();
    std::os::unix::fs::symlink(&shop.daemon.project, shop.skills().join("linked")).unwrap();
    fs::create_dir(shop.skills().join("other")).unwrap();
    fs::write(shop.skills().join("SKILL.md"), "Astray.").unwrap();
    for (skill, backend) in [("Notes", "claude"), ("other", "jucode"), ("", "jucode"), ("../skills", "jucode")] {
        let refusal = shop.client.refusal("skill_remove", json!({"skill": skill, "backend": backend})).await;
        assert_eq!(refusal["code"], "not_found");
    }
    for skill in ["Notes", "linked"] {
        shop.client.call("skill_remove", json!({"skill": skill})).await;
    }
    assert_eq!(shop.names_in(""), ["SKILL.md", "other"]);
    assert!(kept.exists() && shop.catalog().await["skills"][0]["installed"] == false);
}

#[tokio::test]
async fn a_login_that_does_not_work_does_not_hide_the_marketplace() {
    let mut shop = Shop::open().await;
    shop.market.answer_json(MARKETPLACE, |request| match request.headers.contains_key("authorization") {
        true => (403, json!({"message": "this account is suspended"})),
        false => (200, json!({"skills": [{"id": "notes"}]})),
    });
    shop.market.sign_in(&shop.daemon, 3600);
    assert_eq!(shop.catalog().await["skills"][0]["id"], "notes");
    fs::write(shop.daemon.home.join(".jucode/auth.json"), "{broken").unwrap();
    assert_eq!(shop.catalog().await["skills"][0]["id"], "notes");
}
