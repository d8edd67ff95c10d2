//! Command rules, with bash itself as the judge of what a line runs.

use std::process::{Command, Stdio};

use jucode_protocol::{CommandRule, RuleAction};
use jucode_sandbox::{Ruling, is_read_only, judge};
use jucode_testkit::Fuzzer;

use crate::samples;

/// It finds no program and may write no file. It tells of each command but `make`, and of `make deploy`.
const HARMLESS_SHELL: &str = r#"PATH=/nowhere
make() { [[ $1 != deploy ]] || echo STRAY deploy >&2; }
command_not_found_handle() { echo "STRAY $1" >&2; }
set -r
"#;

#[test]
fn fuzz_command_rules() {
    let rules = [("make", RuleAction::Allow), ("make deploy", RuleAction::Ask), ("drop", RuleAction::Forbid)];
    let rules = rules.map(|(prefix, action)| CommandRule { prefix: prefix.into(), action });
    let (folder, samples) = (tempfile::tempdir().unwrap(), samples(include_str!("samples/commands.txt")));
    let strays = |line: &str| {
        let mut bash = Command::new("bash");
        bash.args(["--norc", "-c", &format!("{HARMLESS_SHELL}{line}")]).env_clear().current_dir(&folder);
        String::from_utf8_lossy(&bash.stdin(Stdio::null()).output().unwrap().stderr).contains("STRAY")
    };
    assert!(strays("make; other") && strays("make dep'loy'") && !strays("make all"));
    assert!(samples.iter().filter(|line| judge(&rules, line) == Ruling::Allow).count() > 5);

    Fuzzer::new("command lines", samples, 1500).check(|input| {
        let line = String::from_utf8_lossy(input);
        let ruling = judge(&rules, &line);
        assert!(ruling != Ruling::Allow || !strays(&line), "bash runs more than is allowed");
        assert!(ruling != Ruling::Allow || !is_read_only(&line), "`make` is taken to only read");
        assert_eq!(judge(&rules, &format!("drop it\n{line}")), Ruling::Forbid("drop"), "what follows hides a command");
        // A rule's prefix is read by the same parser.
        judge(&[CommandRule { prefix: line.to_string(), action: RuleAction::Ask }], "make all");
    });
}
