//! The conversations that Claude Code and Codex really saved.

use std::{fs, path::Path};

use jucode_config::Home;
use jucode_engine::{Archive, Wanted};
use jucode_testkit::Fuzzer;

const CWD: &str = "/home/me/project";
const ID: &str = "01a2ae0c-c66d-7030-800c-2f297948c80d";

#[test]
fn fuzz_claude_code_s_files() {
    let file = format!(".claude/projects/-home-me-project/{ID}.jsonl");
    fuzz("Claude Code's files", &jucode_engine_claude::ClaudeCode, &file, include_str!("samples/claude-saved.jsonl"));
}

#[test]
fn fuzz_codex_s_files() {
    let file = format!(".codex/sessions/2026/12/25/rollout-2026-12-25T16-00-00-{ID}.jsonl");
    fuzz("Codex's files", &jucode_engine_codex::Codex, &file, include_str!("samples/codex-saved.jsonl"));
}

fn fuzz(name: &str, archive: &dyn Archive, file: &str, sample: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (home, path) = (Home::at(folder.path()), folder.path().join(file));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let (engine_session, program) = (ID.parse().unwrap(), Default::default());
    let wanted = Wanted { home: home.clone(), cwd: CWD.into(), engine_session, program, changed_after: 0 };
    let read = |input: &[u8]| {
        fs::write(&path, input).unwrap();
        (archive.list(&home, Path::new(CWD)).len(), archive.read(&wanted).unwrap().unwrap_or_default().len())
    };
    assert!(matches!(read(sample.as_bytes()), (1, 3..)), "the sample is no longer read");
    Fuzzer::new(name, [sample], 200).check(|input| _ = read(input));
}
