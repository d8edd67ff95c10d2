//! The commands that another may stand for, as `env X=1 /usr/bin/git -C lib push` does for `git push`.
//!
//! They count for `ask` and `forbid`, where a wrong guess only costs a question, and never for `allow`.

use super::script::Script;
use super::word::Word;

/// Programs and keywords that run some of their arguments.
const WRAPPERS: &str = "! builtin bun bundle bunx busybox caffeinate chronic chrt command coproc direnv do doas elif \
    else env exec find flock if ionice mise nice nohup npm npx parallel pipenv pnpm poetry setsid stdbuf strace sudo \
    taskset then time timeout unbuffer until uv uvx watch while xargs yarn";
/// Those that may take a whole command line as one argument.
const LINE_TAKERS: [&str; 6] = ["env", "flock", "parallel", "script", "su", "watch"];
const SHELLS: [&str; 8] = ["bash", "dash", "eval", "fish", "ksh", "sh", "trap", "zsh"];
/// What these print, a shell further down the pipeline would run.
const PRINTERS: [&str; 2] = ["echo", "printf"];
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
    let (mut lines, mut has_reader) = (Vec::new(), false);
    for words in &script.commands {
        let mut is_read = false;
        for start in 0..words.len().min(if is_wrapper(words) { MAX_WRAPPER_WORDS } else { 1 }) {
            let (program, arguments) = (name(&words[start]), &words[start + 1..]);
            if SHELLS.contains(&program) && !std::mem::replace(&mut is_read, true) {
                has_reader |= !arguments.iter().any(|word| word.text() == "-c");
                lines.push(operands(arguments, if program == "eval" { " " } else { "\n" }));
            } else if LINE_TAKERS.contains(&program) {
                lines.extend(arguments.iter().map(Word::text).filter(|it| it.contains(' ')).map(str::to_owned));
            }
            let bare = |arguments: &[Word]| [&[Word::Known(program.to_owned())], arguments].concat();
            found.push(bare(arguments));
            found.extend((program == "git").then(|| bare(from_verb(arguments))));
        }
    }
    if has_reader {
        let commands = script.commands.iter().filter_map(|words| words.split_first());
        let printed = commands.filter(|(program, _)| PRINTERS.contains(&name(program))).map(|(_, arguments)| arguments);
        lines.extend(printed.map(|arguments| operands(arguments, " ").replace("\\n", "\n")));
    }
    if !lines.is_empty() && depth > 0 {
        lines.sort();
        lines.dedup();
        lines.iter().chain(&script.inputs).for_each(|line| collect(&Script::parse(line), depth - 1, found));
    }
}

fn is_wrapper(words: &[Word]) -> bool {
    words.first().is_some_and(|first| first.text().contains('=') || WRAPPERS.split(' ').any(|it| it == name(first)))
}

fn operands(arguments: &[Word], separator: &str) -> String {
    arguments.iter().map(Word::text).skip_while(|word| word.starts_with('-')).collect::<Vec<_>>().join(separator)
}

/// A command with ever fewer of the options before its verb, any of which may take the next word as its value.
pub(super) fn without_options(words: &[Word]) -> Vec<Vec<Word>> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    // Its options are known, so `behind` has found its verb.
    if name(program) == "git" {
        return Vec::new();
    }
    let is_option = |at: usize| arguments[at].text().starts_with(['-', '+']);
    let may_be_value = |at: usize| at > 0 && is_option(at - 1) && !arguments[at - 1].text().contains('=');
    let skipped = (0..arguments.len().min(MAX_WRAPPER_WORDS)).take_while(|&at| is_option(at) || may_be_value(at));
    skipped.map(|at| [std::slice::from_ref(program), &arguments[at + 1..]].concat()).collect()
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
