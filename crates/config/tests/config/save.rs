use std::fs;

use jucode_config::Config;
use serde_json::{Value, json};

use crate::Fixture;

#[test]
fn a_save_keeps_unknown_keys_order_comments_and_line_ends() {
    let before =
        "// mine\n{\n  \"later\": [1,  2], // why\n  \"Model\": \"a\",\n  \"gone\": 1,\n  \"model\": \"b\"\n}\n";
    let after = "// mine\n{\n  \"later\": [1,  2], // why\n  \"Model\": \"c\\\"\\\\\",\n  \"new\": true\n}\n";
    for ending in ["\n", "\r\n"] {
        let fixture = Fixture::with_config(before.replace('\n', ending));
        Config::save(&fixture.home, [("model", json!("c\"\\")), ("gone", Value::Null), ("new", json!(true))]).unwrap();
        assert_eq!(fs::read_to_string(fixture.home.config()).unwrap(), after.replace('\n', ending));
    }
}

#[test]
fn a_save_makes_the_file_and_its_folder() {
    for fixture in [Fixture::empty(), Fixture::with_config("// nothing yet")] {
        Config::save(&fixture.home, [("model", json!("mine"))]).unwrap();
        assert_eq!(fixture.model(&[]).name, "mine");
    }
}

#[test]
fn a_file_that_would_lose_something_is_left_alone() {
    for file in [&b"{\"model\": "[..], b"[1]", b"{} // caf\xe9"] {
        let fixture = Fixture::with_config(file);
        assert!(Config::save(&fixture.home, [("model", json!("mine"))]).is_err());
        assert_eq!(fs::read(fixture.home.config()).unwrap(), file);
    }
}
