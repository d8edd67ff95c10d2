//! The commands that another may stand for, as `env X=1 /usr/bin/git -C lib push` does for `git push`.
//!
//! They count for `ask` and `forbid`, where a wrong guess only costs a question, and never for `allow`.

use super::script::Script;
use super::word::Word;

/// Programs and keywords that run some of their arguments.
const WRAPPERS: [&str; 26] = [
    "!", "builtin", "busybox", "command", "coproc", "do", "doas", "elif", "else", "env", "exec", "find", "flock", "if",
    "ionice", "nice", "nohup", "setsid", "stdbuf", "sudo", "then", "time", "timeout", "until", "watch", "xargs",
];
const SHELLS: [&str; 8] = ["bash", "dash", "eval", "fish", "ksh", "sh", "trap", "zsh"];
/// Git's options that come before its verb and take the next word.
const GIT_OPTIONS_WITH_VALUE: [&str; 6] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
/// A wrapper's own options are fewer than this.
const MAX_WRAPPER_WORDS: usize = 16;
/// How many shells may lie inside each other.
const MAX_DEPTH: usize = 3;

/// Every command that the script's commands may stand for, each under its program's bare name.
pub(super) fn behind(script: &Script) -> Vec<Vec<Word>> {
    let mut found = Vec::new();
    collect(script, MAX_DEPTH, &mut found);
    found
}

fn collect(script: &Script, depth: usize, found: &mut Vec<Vec<Word>>) {
    let mut has_shell = false;
    let mut inner = Vec::new();
    for words in &script.commands {
        let is_wrapper =
            words.first().is_some_and(|first| WRAPPERS.contains(&name(first)) || first.text().contains('='));
        let mut is_read = false;
        for start in 0..words.len().min(if is_wrapper { MAX_WRAPPER_WORDS } else { 1 }) {
            let (program, arguments) = (name(&words[start]), &words[start + 1..]);
            if SHELLS.contains(&program) && !std::mem::replace(&mut is_read, true) {
                has_shell = true;
                let lines = arguments.iter().map(Word::text).skip_while(|word| word.starts_with('-'));
                inner.push(lines.collect::<Vec<_>>().join(if program == "eval" { " " } else { "\n" }));
            }
            let bare = |arguments: &[Word]| [&[Word::Known(program.to_owned())], arguments].concat();
            found.push(bare(arguments));
            found.extend((program == "git").then(|| bare(from_verb(arguments))));
        }
    }
    if has_shell && depth > 0 {
        inner.sort();
        inner.dedup();
        inner.iter().chain(&script.inputs).for_each(|line| collect(&Script::parse(line), depth - 1, found));
    }
}

/// A program's name, without its folder.
pub(super) fn name(program: &Word) -> &str {
    program.text().rsplit('/').next().unwrap_or_default()
}

fn from_verb(mut arguments: &[Word]) -> &[Word] {
    while let Some(option) = arguments.first().map(Word::text).filter(|word| word.starts_with('-')) {
        let length = if GIT_OPTIONS_WITH_VALUE.contains(&option) { 2 } else { 1 };
        arguments = arguments.get(length..).unwrap_or_default();
    }
    arguments
}
