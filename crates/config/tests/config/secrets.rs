use std::borrow::Cow;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use jucode_config::{Home, redact, remember_secret};

use crate::{Fixture, environment};

#[test]
fn secrets_are_the_listed_paths_and_what_lies_in_them() {
    let variables = [
        ("HOME", "/nowhere/me"),
        ("CLAUDE_CONFIG_DIR", "~/claude"),
        ("CODEX_HOME", "/nowhere/codex"),
        ("JUCODE_SECRET_KEY_PATH", "/nowhere/key"),
    ];
    let home = Home::from_variables(&environment(&variables)).unwrap();
    let secret = "~/.ssh ~/.SSH/id ~/.gnupg/x ~/.aws/x ~/.jucode/auth.json ~/.jucode/config.json ~/.jucode/secret.key \
                  ~/.jucode/daemon/token ~/.jucode/sessions/a/events.jsonl ~/.claude/.credentials.json ~/.codex/auth.json \
                  ~/claude/.credentials.json /nowhere/codex/auth.json /nowhere/key /proc/1/environ /proc/1/task/2/environ";
    for path in secret.split_whitespace() {
        assert!(home.is_secret(&home.expand(path)), "{path}");
    }
    for path in ["~", "~/.sshd", "~/.jucode", "~/.jucode/chats/a", "~/project/environ", "/proc/1/status"] {
        assert!(!home.is_secret(&home.expand(path)), "{path}");
    }
}

#[test]
fn secrets_are_followed_through_links_even_before_they_exist() {
    let fixture = Fixture::empty();
    let at = |path: &str| fixture.home.user().join(path);
    fs::create_dir_all(at("real")).unwrap();
    fs::create_dir_all(at("dotfiles/ssh")).unwrap();
    symlink(at("real"), at("link")).unwrap();
    symlink(at("dotfiles/ssh"), at("real/.ssh")).unwrap();
    symlink("../dotfiles/aws", at("real/.aws")).unwrap();
    let secrets = Home::at(at("link")).secret_paths();
    for path in ["real/.jucode/auth.json", "dotfiles/ssh/id", "dotfiles/aws/credentials"] {
        assert!(secrets.contains(&at(path)), "{path}");
    }
    assert!(!secrets.contains(&at("dotfiles/vimrc")));
}

#[test]
fn the_home_comes_from_userprofile_then_home() {
    let user = |variables| Home::from_variables(&environment(variables)).map(|home| home.user().to_owned()).ok();
    assert_eq!(user(&[("USERPROFILE", "/a"), ("HOME", "/b")]), Some("/a".into()));
    assert_eq!(user(&[("USERPROFILE", "C:\\Users\\me"), ("HOME", "/b")]), Some("/b".into()));
    assert_eq!(user(&[("HOME", "")]), None);
    assert_eq!(Home::at("/a").expand("~other/x"), Path::new("~other/x"));
}

#[test]
fn redaction_masks_overlapping_and_escaped_secrets_and_spares_placeholders() {
    ["ollama", "first-half-shared", "half-shared-second", "with-a-\"quote\"-in-it"]
        .into_iter()
        .for_each(remember_secret);
    assert_eq!(redact("é first-half-shared-second é first-half-shared"), "é [redacted] é [redacted]");
    assert_eq!(redact(r#"{"text":"with-a-\"quote\"-in-it"}"#), r#"{"text":"[redacted]"}"#);
    assert!(matches!(redact("ollama serve"), Cow::Borrowed("ollama serve")));
}
