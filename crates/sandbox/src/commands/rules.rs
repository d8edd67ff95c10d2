//! What command rules say of a command line.

use jucode_protocol::{CommandRule, RuleAction};

use super::disguises::{behind, name, without_options};
use super::script::Script;
use super::word::Word;

/// What the rules say of a whole line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling<'a> {
    /// One of its commands never runs, by the rule with this prefix.
    Forbid(&'a str),
    /// One of its commands needs a person.
    Ask,
    /// Each of its commands is allowed, and none is `git`.
    Allow,
    /// Each of its commands is an allowed `git`, whose hooks must stay in the sandbox.
    AllowGit,
    /// The approval mode decides.
    Silent,
}

struct Rule<'a> {
    prefix: &'a str,
    words: Vec<Word>,
    action: RuleAction,
}

/// Applies the rules to each command of a line's pipelines, lists and substitutions.
pub fn judge<'a>(rules: &'a [CommandRule], line: &str) -> Ruling<'a> {
    if rules.is_empty() {
        return Ruling::Silent;
    }
    let (rules, script) = (rules.iter().map(Rule::new).collect::<Vec<_>>(), Script::parse(line));
    let disguised = behind(&script);
    let all = || script.commands.iter().chain(&disguised);
    // Only a rule of several words has a verb that options could hide, unless another allows just those options.
    let with_verb = || rules.iter().filter(|rule| rule.words.len() > 1);
    let may_hide_verb = |words: &&Vec<Word>| {
        with_verb().any(|rule| rule.words.first() == words.first())
            && !with_verb().any(|rule| rule.action == RuleAction::Allow && rule.matches(words))
    };
    let shortened: Vec<_> = all().filter(may_hide_verb).flat_map(|words| without_options(words)).collect();
    let guessed = || all().chain(&shortened);
    let forbids = |rule: &&Rule| rule.action == RuleAction::Forbid && guessed().any(|words| rule.matches(words));
    if let Some(rule) = rules.iter().find(forbids) {
        return Ruling::Forbid(rule.prefix);
    }
    let action = |words: &[Word]| {
        let matching = rules.iter().filter(|rule| rule.matches(words));
        matching.max_by_key(|rule| (rule.words.len(), rule.action)).map(|rule| rule.action)
    };
    let in_doubt = |words: &[Word]| rules.iter().any(|rule| rule.action != RuleAction::Allow && rule.may_match(words));
    if guessed().any(|words| action(words) == Some(RuleAction::Ask)) || all().any(|words| in_doubt(words)) {
        return Ruling::Ask;
    }
    if !script.is_plain || !script.commands.iter().all(|words| action(words) == Some(RuleAction::Allow)) {
        return Ruling::Silent;
    }
    let gits = script.commands.iter().filter(|words| words.first().is_some_and(|it| name(it) == "git")).count();
    match (gits, script.commands.len() - gits) {
        (1.., 0) => Ruling::AllowGit,
        (0, 1..) => Ruling::Allow,
        // One shell can't be both inside the sandbox and outside it.
        _ => Ruling::Silent,
    }
}

impl<'a> Rule<'a> {
    fn new(rule: &'a CommandRule) -> Self {
        let script = Script::parse(&rule.prefix);
        let words = match <[_; 1]>::try_from(script.commands) {
            Ok([words]) if script.is_plain => words,
            _ => rule.prefix.split_whitespace().map(Word::read).collect(),
        };
        Self { prefix: &rule.prefix, words, action: rule.action }
    }

    fn matches(&self, words: &[Word]) -> bool {
        !self.words.is_empty() && words.starts_with(&self.words)
    }

    /// Whether the program is this rule's, and only an expansion can tell if the rest is.
    fn may_match(&self, words: &[Word]) -> bool {
        let same = self.words.iter().zip(words).take_while(|(wanted, word)| wanted == word).count();
        match (self.words.get(same), words.get(same)) {
            (Some(wanted), Some(Word::Unknown(written))) if same > 0 => {
                let start = written.split(|it| "$`*?[{(<>\\".contains(it)).next().unwrap_or_default();
                wanted.text().starts_with(start)
            }
            _ => false,
        }
    }
}
