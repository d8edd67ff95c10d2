//! Which command lines only look.

use super::script::Script;
use super::word::Word;

/// No argument makes one of these write a file or run a program.
const HARMLESS: [&str; 42] = [
    "basename",
    "cat",
    "cd",
    "cmp",
    "column",
    "comm",
    "cut",
    "df",
    "diff",
    "dirname",
    "du",
    "echo",
    "egrep",
    "expr",
    "false",
    "fgrep",
    "fold",
    "grep",
    "head",
    "id",
    "jq",
    "ls",
    "md5sum",
    "nl",
    "nproc",
    "od",
    "paste",
    "pwd",
    "readlink",
    "realpath",
    "rev",
    "seq",
    "sha1sum",
    "sha256sum",
    "stat",
    "tac",
    "tail",
    "tr",
    "true",
    "uname",
    "wc",
    "which",
];
const FIND_ACTIONS: [&str; 5] = ["-exec", "-ok", "-delete", "-fprint", "-fls"];
const GIT_VERBS: [&str; 15] = [
    "blame",
    "cat-file",
    "describe",
    "diff",
    "diff-tree",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "status",
];
const GIT_LISTING: [&str; 10] =
    ["-a", "-r", "-v", "-vv", "-l", "--all", "--list", "--remotes", "--verbose", "--show-current"];

/// Whether each command of a line is one that is known to change nothing. What can't be read is not.
///
/// A repository's own settings can make `git` run a program, so this replaces no sandbox.
pub fn is_read_only(line: &str) -> bool {
    let script = Script::parse(line);
    script.is_plain && !script.commands.is_empty() && script.commands.iter().all(|words| only_looks(words))
}

fn only_looks(words: &[Word]) -> bool {
    if words.first().and_then(Word::known).is_some_and(|program| HARMLESS.contains(&program)) {
        return true;
    }
    // For the rest options matter, and an expansion may give any.
    let Some(words) = words.iter().map(Word::known).collect::<Option<Vec<_>>>() else { return false };
    match words.as_slice() {
        ["whoami" | "date" | "hostname" | "env"] => true,
        ["date", format] => format.starts_with('+'),
        ["find", rest @ ..] => !rest.iter().any(|word| FIND_ACTIONS.iter().any(|action| word.starts_with(action))),
        ["rg", rest @ ..] => !has_option(rest, "z", &["--pre", "--hostname-bin", "--search-zip"]),
        ["sort", rest @ ..] => !has_option(rest, "oT", &["--output", "--compress-program", "--temporary-directory"]),
        ["tree", rest @ ..] => !has_option(rest, "oR", &[]),
        ["file", rest @ ..] => !has_option(rest, "CzZ", &["--compile", "--uncompress"]),
        // A second file is the one that it writes.
        ["uniq", options @ .., _] => options.iter().all(|it| it.starts_with('-') && !matches!(*it, "-" | "--")),
        ["uniq"] => true,
        ["sed", "-n", script, files @ ..] => prints_lines(script) && !files.iter().any(|it| it.starts_with('-')),
        ["git", rest @ ..] => git_only_looks(rest),
        _ => false,
    }
}

fn git_only_looks(mut words: &[&str]) -> bool {
    while let ["--no-pager", rest @ ..] | ["-C", _, rest @ ..] = words {
        words = rest;
    }
    match words {
        ["branch" | "tag" | "remote", rest @ ..] => rest.iter().all(|word| GIT_LISTING.contains(word)),
        ["stash" | "worktree", "list"] | ["config", "--get", _] | ["config", "--list" | "-l"] => true,
        [verb, rest @ ..] if GIT_VERBS.contains(verb) => {
            !has_option(rest, "O", &["--output", "--ext-diff", "--textconv", "--filters", "--open-files-in-pager"])
        }
        _ => false,
    }
}

/// Short options may be joined, and long ones cut short.
fn has_option(words: &[&str], short: &str, long: &[&str]) -> bool {
    words.iter().any(|word| match word.split('=').next() {
        Some(name) if name.starts_with("--") => name != "--" && long.iter().any(|option| option.starts_with(name)),
        _ => word.starts_with('-') && word.contains(|letter| short.contains(letter)),
    })
}

/// Such as `10,20p`.
fn prints_lines(script: &str) -> bool {
    let is_range = |range: &str| range.chars().all(|it| it.is_ascii_digit() || ",$".contains(it));
    script.split(';').all(|command| command.strip_suffix('p').is_some_and(is_range))
}
