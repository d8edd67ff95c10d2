//! Command rules and read-only lines, by example and against bash itself.

use jucode_protocol::CommandRule;
use jucode_protocol::RuleAction::{self, Allow, Ask, Forbid};
use jucode_sandbox::{Ruling, is_read_only, judge};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn rules(rules: &[(&str, RuleAction)]) -> Vec<CommandRule> {
    rules.iter().map(|&(prefix, action)| CommandRule { prefix: prefix.into(), action }).collect()
}

fn check(expected: Ruling, lines: &[&str]) {
    let rules = rules(&[
        ("git add", Allow),
        ("git commit", Allow),
        ("git push", Ask),
        ("git push origin 'my branch'", Allow),
        ("make", Allow),
        ("make deploy", Ask),
        ("make -n deploy", Allow),
        ("kubectl delete", Forbid),
        ("drop", Forbid),
        ("drop harmlessly", Allow),
        ("tie", Allow),
        ("tie", Ask),
    ]);
    let wrong: Vec<_> = lines.iter().map(|it| (it, judge(&rules, it))).filter(|(_, it)| *it != expected).collect();
    assert!(wrong.is_empty(), "not {expected:?}: {wrong:#?}");
}

#[test]
fn a_line_is_allowed_when_each_of_its_commands_is() {
    check(
        Ruling::Allow,
        &["make", "  make   -j2 'a b'\n", "make a | make b; (make c)", "make x$(make b) 2>&1", "m\\ake"],
    );
    check(
        Ruling::AllowGit,
        &[
            "git add -A && git commit -m 'push; drop $(it)'",
            "git commit -m \"first\n\nsecond, 第二\"",
            "git add src/*.rs \\\n  docs",
            "# save\ngit add . >/dev/null",
            "git push origin \"my branch\"",
        ],
    );
}

#[test]
fn what_cannot_be_read_is_never_allowed() {
    check(
        Ruling::Silent,
        &[
            "",
            "# make",
            "makes",
            "./make",
            "make; other",
            "make a$(other)",
            "make \"a`other`\"",
            "make a <(other)",
            "make a > file",
            "make a$X",
            "make &",
            "make 'open",
            "make a\rother",
            "X=1 make",
            "env make",
            "for i in 1; do make; done",
            "make() { other; }; make",
            "git -c core.pager=other commit",
            "git add . && make",
            "echo drop git push",
            "$PYTHON script.py",
        ],
    );
}

#[test]
fn ask_and_forbid_see_through_the_usual_disguises() {
    check(
        Ruling::Ask,
        &[
            "git push",
            "git add . && git push origin main",
            "make deploy",
            "make $target",
            "make de*",
            "tie",
            "/usr/bin/git -C lib --no-pager push",
            "git 2>/dev/null push",
            "git $verb",
            "git {push,origin}",
        ],
    );
    check(
        Ruling::Forbid("drop"),
        &[
            "drop harmlessly",
            "git push; drop",
            "make | drop",
            "echo \"$(drop)\"",
            "echo `drop`",
            "cat <(drop)",
            "if true; then drop; fi",
            "X=1 'dr'\"op\"",
            "dr\\\nop",
            "$'drop'",
            "sudo -u me timeout 5 /bin/drop",
            "find . -exec drop {} +",
            "bash -lc 'sh -c \"cd x && drop\"'",
            "eval drop it",
            "sh <<EOF\ndrop\nEOF",
            "cat <<EOF\n$(drop)\nEOF",
            "echo ) ; drop",
        ],
    );
}

#[test]
fn options_before_a_verb_do_not_hide_it() {
    check(Ruling::Ask, &["make -j2 deploy", "make -C site --quiet deploy", "sudo make -j 2 deploy"]);
    check(Ruling::Forbid("kubectl delete"), &["kubectl -n prod delete pod a", "kubectl --context=b delete"]);
    check(Ruling::Silent, &["kubectl -n prod get delete", "kubectl --context=b get delete", "git -C push status"]);
    check(Ruling::Allow, &["make -n deploy", "make -j2 test"]);
}

#[test]
fn a_line_is_read_wherever_it_is_handed_on() {
    check(
        Ruling::Ask,
        &[
            "echo 'git push' | sh",
            "echo git push | sudo bash -s",
            "printf 'cd lib\\ngit push\\n' | bash",
            "watch -n 5 'git push'",
            "flock lock -c 'git push'",
            "env -S 'git push'",
            "su me -c 'git push'",
            "uv run git push",
            "pnpm exec git push",
        ],
    );
    check(Ruling::Silent, &["echo 'git push' | cat", "echo git push; bash -c ls"]);
}

#[test]
fn a_huge_line_is_read_to_its_end() {
    let (nested, listed) = ("$(".repeat(5_000) + "drop" + &")".repeat(5_000), "make && ".repeat(2_000));
    check(Ruling::Forbid("drop"), &[&nested, &format!("{listed} drop")]);
}

#[test]
fn only_known_lookers_are_read_only() {
    let looking = [
        "ls -la src/*.rs | head -5",
        "cd src && grep -rn 'a > b' . 2>/dev/null | sort -u | uniq -c",
        "git -C lib log --oneline -5; git status",
        "git diff HEAD@{1}",
        "git branch -a",
        "sed -n '1,20p' a.rs",
        "find . -name '*.rs'",
        "wc -l $(git ls-files)",
        "rg -n 'end$' --glob '*.md'",
    ];
    let changing = [
        "",
        "ls > out",
        "ls; touch a",
        "cat $(touch a)",
        "./ls",
        "PATH=. ls",
        "sed -i s/a/b/ f",
        "sed -n 'w out' f",
        "sed -n 1p f -i",
        "find . -delete",
        "find *",
        "sort -uo out in",
        "sort --out=f in",
        "uniq in out",
        "rg --pre ./run x",
        "git branch new",
        "git diff --output=f",
        "git -c core.pager=x log",
        "git commit",
        "env touch a",
    ];
    assert_eq!(looking.into_iter().filter(|line| !is_read_only(line)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(changing.into_iter().filter(|line| is_read_only(line)).collect::<Vec<_>>(), [""; 0]);
}

const PIECES: [&str; 26] = [
    "ok", "ok ", "ok ", " other", "other", " ", " ", "\n", "\n", ";", "&&", "|", "\\", "\\\n", "'", "\"", "\"", "#",
    "$(", "(", ")", "`", "$", "{", "=", "\u{a0}",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bash_runs_nothing_else_in_a_line_that_is_allowed(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..7)) {
        let line = format!("ok {}", pieces.concat());
        if judge(&rules(&[("ok", Allow)]), &line) == Ruling::Allow {
            let prelude = "PATH=/nowhere; ok() { :; }; command_not_found_handle() { echo \"STRAY $1\" >&2; }\n";
            let ran = std::process::Command::new("bash").args(["-c", &format!("{prelude}{line}")]).output().unwrap();
            let complaints = String::from_utf8_lossy(&ran.stderr);
            prop_assert!(!complaints.contains("STRAY"), "{line:?}: {complaints}");
        }
    }
}
