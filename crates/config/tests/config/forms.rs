use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Fixture;

const CLEAN: &str = r#"{
  "provider": "acme",
  "protocol": "chat",
  "model": "it’s-a-model",
  "base_url": "https://llm.example/v1",
  "api_key_env": "ACME_KEY",
  "approval_mode": "auto-edit",
  "retry_attempts": 2,
  "include_project_instructions": false,
  "models": [{"name": "it’s-a-model", "context_window": 32000, "input_cost": 1.5}]
}"#;

fn meaning(file: impl AsRef<[u8]>) -> String {
    meaning_in(&Fixture::with_config(file))
}

/// The settings, but for the folder that they lie in.
fn meaning_in(fixture: &Fixture) -> String {
    let config = fixture.load(&[("ACME_KEY", "key")]).unwrap();
    format!("{config:?}").replace(fixture.home.user().to_str().unwrap(), "~")
}

fn complaint(file: &str) -> String {
    let fixture = Fixture::with_config(file);
    let error = fixture.load(&[]).unwrap_err().to_string();
    error.strip_prefix(fixture.home.config().to_str().unwrap()).unwrap().to_owned()
}

#[test]
fn a_file_as_people_type_it_means_the_same_as_a_clean_one() {
    for (clean, typed) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("{\n", "\u{feff}// mine\n{ /* it's \"new\" */\n"),
        ("{\n", "{ # it's mine\n"),
        ("]\n", ",],\n"),
        ("\"provider\": \"acme\"", "\" provider \":\u{a0}\" ACME\u{200b} \""),
        ("\"provider\": \"acme\",", "“provider”：“acme”，"),
        ("\"acme\"", "\"acme”"),
        ("\"acme\"", "'acme'"),
        ("\"base_url\"", "baseURL"),
        ("https://llm.example/v1", " HTTPS://LLM.example//v1// "),
        ("https://llm.example/v1", "llm.example/v1/chat/completions/"),
        ("ACME_KEY", "${ACME_KEY}"),
        ("\"chat\"", "\"Chat\""),
        ("\"chat\"", "\"ｃｈａｔ\""),
        (CLEAN, &format!("```json\n{CLEAN}\n```\n")),
        ("auto-edit", "Auto_Edit"),
        (": 2,", ": \" 2 \","),
        (": 2,", ": 2.0, \"retry_attempts\": 2,"),
        ("false", "\"False\""),
        ("false", "False"),
        ("32000", "\"32,000\""),
        ("{\n", "{\"title_model\": \" \", \"reasoning_effort\": null, \"model\": \"\", \"later\": 1, \"later\": [],"),
    ] {
        assert_eq!(meaning(CLEAN.replace(clean, typed)), meaning(CLEAN), "{typed}");
    }
}

#[test]
fn utf16_is_read_with_or_without_its_mark() {
    for text in [CLEAN.to_owned(), format!("\u{feff}{CLEAN}")] {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(meaning(Vec::from_iter(text.encode_utf16().flat_map(bytes))), meaning(CLEAN));
        }
    }
}

#[test]
fn a_file_with_nothing_in_it_gives_the_defaults() {
    let defaults = meaning_in(&Fixture::empty());
    for file in ["", " \n", "\u{feff}", "// later\n", "{}", "null"] {
        assert_eq!(meaning(file), defaults, "{file:?}");
    }
}

#[test]
fn a_broken_or_ambiguous_file_is_refused_with_line_and_cause_and_no_value() {
    for (file, expected) in [
        ("{\n\"model\": \"a\",\n\"Model\": \"b\"}", "line 3: `Model` is also set on line 2, to another value"),
        ("{\n\"model\": \"sk-secret,\n\"provider\": \"a\"}", "line 2: a closing quote is missing"),
        ("{\n\"model\": sk-secret\n}", "line 2: this is not JSON; text must be in quotes"),
        ("{\"model\": \"a\"", "line 1: unterminated object"),
        ("[]", "line 1: expected an object"),
        ("{\n\"protocol\": \"sk-secret\"}", "line 2: `protocol` must be chat, responses, anthropic or azure"),
        ("{\"approval_mode\": \"sk-secret\"}", "line 1: `approval_mode` must be manual"),
        ("{\"reasoning_effort\": \"sk-secret\"}", "line 1: `reasoning_effort` must be one of none"),
        ("{\"base_url\": \"sk-secret\"}", "line 1: `base_url` must be an http or https URL"),
        ("{\"base_url\": \"ftp://llm.example\"}", "line 1: `base_url` must be an http or https URL"),
        ("{\"retry_attempts\": -1}", "line 1: `retry_attempts` must be a whole number"),
        (
            "{\"models\": [\n{\"name\": \"a\", \"context_window\": 128.000}]}",
            "line 2: `context_window` must be a whole",
        ),
        ("{\"models\": [{\"context_window\": 1}]}", "line 1: `models` has a row with no `name`"),
    ] {
        let complaint = complaint(file);
        assert!(complaint.starts_with(&format!(", {expected}")) && !complaint.contains("sk-secret"), "{complaint}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_loads_or_names_its_line(at in 0..CLEAN.len(), lost in 0..9usize, noise in "[\"'“”/*#\\\\{}:,\n a]{0,4}") {
        let bytes = CLEAN.as_bytes();
        let damaged = [&bytes[..at], noise.as_bytes(), &bytes[(at + lost).min(bytes.len())..]].concat();
        if let Err(error) = Fixture::with_config(damaged).load(&[]) {
            prop_assert!(error.to_string().contains("config.json, line "), "{error}");
        }
    }
}
