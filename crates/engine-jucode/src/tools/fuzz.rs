//! Fuzzing of edits and their hunks.

use jucode_testkit::Fuzzer;
use serde::Deserialize;
use serde_json::json;

use super::{hunks::Diff, replace};

#[derive(Deserialize)]
struct Edit {
    file: String,
    edits: Vec<replace::Replacement>,
}

#[test]
fn fuzz_edits() {
    let code = format!("fn main() {{\n\tlet 项 = 1;\n{}\tprint(\"é\");\n}}", "\tstep();\n".repeat(8));
    let edits = json!([{"oldText": "let 项 = 1;\n", "newText": "let a = 2;\n\tlet b;\n"}, {"oldText": "é\");\n}", "newText": "è\");\n}\n"}]);
    let files = [code.clone(), code.replace('\n', "\r\n"), code.replacen('\n', "\r\n", 5)];
    let samples = files.map(|file| json!({"file": file, "edits": edits}).to_string());
    Fuzzer::new("edits", samples, 2000).check(|input| {
        let Ok(Edit { file: old, edits }) = serde_json::from_slice(input) else { return };
        let Ok(new) = replace::apply(&old, &edits) else { return };
        assert_ne!(new, old);
        let diff = Diff::new("file", Some(&old), &new);
        let ids: Vec<_> = diff.hunks().map(|hunk| hunk.id.clone()).collect();
        // A diff that is too long to show has no hunks.
        let Some((first, rest)) = ids.split_first() else { return };
        assert_eq!(diff.apply(&old, &new, &ids), new);
        let halves = [std::slice::from_ref(first), rest].map(|chosen| diff.apply(&old, &new, chosen).len());
        assert_eq!(halves[0] + halves[1], old.len() + new.len());
    });
}
