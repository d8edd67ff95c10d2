//! Anthropic's skills.

use std::os::unix::fs::PermissionsExt;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::*;

const COMMIT: &str = "9d2f1ae187231d8199c64b5b762e1bdf2244733d";
const SKILL: &str = "mcp-builder";
const FILES: [(&str, &str, &[u8]); 3] =
    [("SKILL.md", "100644", b"# Build"), ("bin/run #1.sh", "100755", b"true"), ("font.ttf", "100644", b"\0\xff\xfe")];

fn tree_path(sha: &str) -> String {
    format!("/repos/anthropics/skills/git/trees/{sha}")
}

fn raw_path(file: &str) -> String {
    format!("/raw/anthropics/skills/{COMMIT}/skills/{SKILL}/{}", file.replace(" #", "%20%23"))
}

fn blob(path: &str, mode: &str, bytes: &[u8]) -> Value {
    let sha = digest(&SHA1_FOR_LEGACY_USE_ONLY, &[format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat());
    json!({"path": path, "mode": mode, "type": "blob", "sha": hex::encode(sha), "size": bytes.len()})
}

fn folder(path: &str, sha: &str) -> Value {
    json!({"path": path, "mode": "040000", "type": "tree", "sha": sha})
}

/// Serves the skill's files, and returns their entries below this prefix.
fn publish(shop: &Shop, prefix: &str) -> Vec<Value> {
    FILES.iter().for_each(|(path, _, bytes)| shop.github.answer(&raw_path(path), |_| bytes.to_vec()));
    let files = FILES.iter().map(|(path, mode, bytes)| blob(&format!("{prefix}{path}"), mode, bytes));
    files.chain([folder(&format!("{prefix}bin"), "b")]).collect()
}

fn assert_installed(shop: &Shop) {
    assert_eq!((shop.names_in(""), shop.names_in(SKILL).len()), (vec![SKILL.to_owned()], FILES.len()));
    for (path, mode, bytes) in FILES {
        let file = shop.skills().join(SKILL).join(path);
        assert_eq!(fs::read(&file).unwrap(), bytes);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o100 != 0, mode == "100755");
    }
}

#[tokio::test]
async fn a_whole_folder_is_installed_and_a_bad_download_changes_nothing() {
    let mut shop = Shop::open().await;
    shop.market.sign_in(&shop.daemon, 3600);
    let (root, prefix) = (tree_path(COMMIT), format!("skills/{SKILL}/"));
    let mut tree = publish(&shop, &prefix);
    tree.push(blob(&format!("skills/{SKILL}-2/SKILL.md"), "100644", b"another"));
    shop.github.reply(&root, 200, json!({"tree": tree}));
    shop.install("anthropic", SKILL).await;
    assert_installed(&shop);

    shop.github.answer(&raw_path("font.ttf"), |_| "abc");
    shop.refused("anthropic", SKILL, "unavailable", "`font.ttf` does not match its checksum").await;
    shop.github.answer(&raw_path("font.ttf"), |_| "longer than it is listed");
    shop.refused("anthropic", SKILL, "too_large", "font.ttf").await;
    shop.github.reply(&raw_path("font.ttf"), 404, json!({}));
    shop.refused("anthropic", SKILL, "unavailable", "HTTP 404").await;
    let only = |path: &str, mode| json!({"tree": [blob(&format!("{prefix}{path}"), mode, b"x")]});
    let huge = json!({"tree": [{"path": format!("{prefix}a"), "mode": "100644", "sha": "0", "size": 1 << 30}]});
    for (status, listing, code, words) in [
        (429, json!({}), "unavailable", "rate limit"),
        (200, json!("nonsense"), "unavailable", "can't be read"),
        (200, json!({"tree": []}), "unavailable", "no SKILL.md"),
        (200, only("link", "120000"), "forbidden", "link"),
        (200, only("../out", "100644"), "forbidden", "outside"),
        (200, huge, "too_large", "64 MiB"),
    ] {
        shop.github.reply(&root, status, listing);
        shop.refused("anthropic", SKILL, code, words).await;
    }
    assert_installed(&shop);

    let asked = shop.github.requests("/");
    assert!(asked.iter().all(|request| !request.headers.contains_key("authorization")));
    shop.refused("anthropic", "pdf", "forbidden", "licence").await;
    shop.refused("anthropic", "../pdf", "not_found", "no skill").await;
    assert!(shop.github.requests("/raw").iter().all(|request| !request.path.contains("pdf")));
    assert!(shop.market.requests("/").is_empty());
}

#[tokio::test]
async fn a_listing_that_is_cut_short_is_read_level_by_level() {
    let mut shop = Shop::open().await;
    shop.github.answer_json(&tree_path(COMMIT), |request| {
        (200, json!({"tree": [folder("skills", "1")], "truncated": request.path.ends_with("?recursive=1")}))
    });
    shop.github.reply(&tree_path("1"), 200, json!({"tree": [folder("other", "3"), folder(SKILL, "2")]}));
    shop.github.reply(&tree_path("2"), 200, json!({"tree": publish(&shop, "")}));
    shop.github.hold(&raw_path("font.ttf"));
    shop.client.send("skill_install", json!({"source": "anthropic", "skill": SKILL})).await;
    shop.github.first(1, &raw_path("font.ttf")).await;
    let rows = shop.catalog().await["skills"].take();
    assert!(rows.as_array().unwrap().iter().all(|row| row["installed"] == false));
    shop.github.release(&raw_path("font.ttf"));
    shop.client.take(json!({"type": "skill_installed"})).await;
    assert_installed(&shop);
}
