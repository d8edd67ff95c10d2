use base64::Engine;
use jucode_config::{Protocol, redact};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

use crate::Fixture;

const BOTH: &[(&str, &str)] = &[("ANTHROPIC_API_KEY", "anthropic-key"), ("OPENAI_API_KEY", " openai-key\n")];

/// Where requests go, and with which key.
fn destination(fixture: &Fixture, variables: &[(&str, &str)]) -> String {
    let model = fixture.model(variables);
    format!("{} {}", model.endpoint(), model.api_key.as_ref().map_or("none", |key| key.expose()))
}

#[test]
fn with_no_file_the_keys_in_the_environment_choose_the_provider() {
    let fixture = Fixture::empty();
    assert_eq!(destination(&fixture, BOTH), "https://api.anthropic.com/v1/messages anthropic-key");
    assert_eq!(destination(&fixture, &BOTH[1..]), "https://api.openai.com/v1/responses openai-key");
    assert!(fixture.model(&[]).missing_key().unwrap().contains("set ANTHROPIC_API_KEY or OPENAI_API_KEY"));
    assert!(!fixture.home.root().exists());
}

#[test]
fn a_key_follows_its_vendors_base_url_variable() {
    let variables = [BOTH[0], ("ANTHROPIC_BASE_URL", "https://llm.example/claude/")];
    assert_eq!(destination(&Fixture::empty(), &variables), "https://llm.example/claude/v1/messages anthropic-key");
}

#[test]
fn a_key_goes_only_where_it_is_meant_to() {
    for (config, expected) in [
        (r#"{"approval_mode": "auto"}"#, "https://api.anthropic.com/v1/messages anthropic-key"),
        (r#"{"model": "gpt-5"}"#, "https://api.openai.com/v1/responses openai-key"),
        (
            r#"{"model": "claude-x", "api_key_env": "OPENAI_API_KEY"}"#,
            "https://api.anthropic.com/v1/messages anthropic-key",
        ),
        (r#"{"base_url": "https://api.anthropic.com"}"#, "https://api.anthropic.com/v1/messages anthropic-key"),
        (
            r#"{"provider": "deepseek", "api_key_env": "OPENAI_API_KEY"}"#,
            "https://api.deepseek.com/v1/chat/completions none",
        ),
        (r#"{"provider": "xai", "base_url": "api.groq.com"}"#, "https://api.groq.com/openai/v1/chat/completions none"),
        (r#"{"provider": "xai"}"#, "https://api.x.ai/v1/chat/completions xai-key"),
        (r#"{"provider": "jucode", "api_key_env": "OPENAI_API_KEY"}"#, "https://api.jucode.net/v1/responses none"),
        (r#"{"provider": "acme"}"#, "https://api.openai.com/v1/responses none"),
        (r#"{"provider": "acme", "base_url": "https://llm.example/v1"}"#, "https://llm.example/v1/responses acme-key"),
        (
            r#"{"base_url": "https://llm.example/v1/chat/completions"}"#,
            "https://llm.example/v1/chat/completions openai-key",
        ),
        (
            r#"{"provider": "azure", "base_url": "https://a.example/openai/?v=1"}"#,
            "https://a.example/openai/responses?v=1 none",
        ),
    ] {
        let auth = r#"{"providers": {"xai": "xai-key", "acme": "acme-key", "jucode": "ignored"}}"#;
        assert_eq!(destination(&Fixture::with_config(config).write("auth.json", auth), BOTH), expected, "{config}");
    }
}

#[test]
fn a_missing_key_says_what_to_set_except_on_loopback() {
    let advice = |config: &str| Fixture::with_config(config).model(&[]).missing_key();
    assert!(advice(r#"{"provider": "groq"}"#).unwrap().contains("set GROQ_API_KEY"));
    assert!(advice(r#"{"provider": "acme"}"#).unwrap().contains("set base_url"));
    assert!(advice(r#"{"base_url": "http://localhost.example/v1"}"#).is_some());
    for local in ["localhost:8080/v1", "http://127.0.0.2/v1", "http://[::1]:1/v1"] {
        assert_eq!(advice(&format!(r#"{{"base_url": "{local}"}}"#)), None);
    }
    assert_eq!(Fixture::with_config(r#"{"provider": "ollama"}"#).model(&[]).protocol, Protocol::Chat);
}

#[test]
fn a_key_pasted_in_place_of_a_variables_name_is_never_shown() {
    for pasted in ["sk-pasted-by-mistake", "gsk_0aB1cD2eF3gH4iJ5kL6mN7oP"] {
        let config = Fixture::with_config(format!(r#"{{"api_key_env": "{pasted}"}}"#)).load(&[]).unwrap();
        assert!(!format!("{config:?}").contains(pasted));
        assert_eq!(redact(pasted), "[redacted]");
    }
}

#[test]
fn an_encrypted_key_is_read_with_the_key_file_and_explained_without_it() {
    let (key, nonce, mut sealed) = ([7; 32], [9; 12], b"decrypted-provider-key".to_vec());
    let cipher = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).unwrap());
    cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed).unwrap();
    let stored = base64::engine::general_purpose::STANDARD.encode([&nonce[..], &sealed].concat());
    let fixture = Fixture::empty().write("auth.json", format!(r#"{{"providers": {{"openai": "jcenc1:{stored}"}}}}"#));
    assert!(fixture.model(&[]).missing_key().unwrap().contains("cannot be decrypted"));
    assert_eq!(fixture.write("secret.key", key).model(&[]).api_key.unwrap().expose(), "decrypted-provider-key");
}

#[test]
fn loading_remembers_every_key_in_sight_and_names_their_variables() {
    let fixture = Fixture::with_config(r#"{"api_key_env": "MINE"}"#)
        .write("auth.json", r#"{"providers": {"unused": "stored-and-unused"}}"#);
    let config = fixture.load(&[("MINE", "in-use-right-now"), ("GROQ_API_KEY", "exported-and-unused")]).unwrap();
    assert_eq!(redact("stored-and-unused in-use-right-now exported-and-unused"), "[redacted] [redacted] [redacted]");
    assert!(["MINE", "GROQ_API_KEY"].iter().all(|name| config.key_variables().contains(&name.to_string())));
    assert!(!format!("{:?}", config.model(None)).contains("in-use-right-now"));
}
