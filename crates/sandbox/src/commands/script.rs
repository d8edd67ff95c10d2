//! The simple commands of a command line, and whether they are all that it does.

use tree_sitter::{Node, Parser};

use super::word::Word;

/// Syntax that does no more than run the commands in it. Assignments, loops and most redirections are not among it.
const PLAIN: [&str; 15] = [
    "program",
    "list",
    "pipeline",
    "subshell",
    "command",
    "command_name",
    "command_substitution",
    "redirected_statement",
    "concatenation",
    "string",
    "string_content",
    "raw_string",
    "word",
    "number",
    "comment",
];
const PLAIN_TOKENS: [&str; 8] = ["&&", "||", ";", "|", "\"", "(", "$(", ")"];
/// Redirections that touch no file, less their spaces.
const PLAIN_REDIRECTS: [&str; 8] =
    ["2>&1", ">&2", "1>&2", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null", "</dev/null"];
/// No command line that a person would write nests deeper.
const MAX_DEPTH: usize = 200;

pub(super) struct Script {
    /// Each has at least one word.
    pub(super) commands: Vec<Vec<Word>>,
    /// Here-documents and here-strings, which a shell among the commands would run.
    pub(super) inputs: Vec<String>,
    /// The line runs these commands and does nothing else.
    pub(super) is_plain: bool,
}

impl Script {
    pub(super) fn parse(line: &str) -> Self {
        let is_odd = |c: char| c.is_control() && c != '\n' && c != '\t';
        let mut script = Self { commands: Vec::new(), inputs: Vec::new(), is_plain: !line.contains(is_odd) };
        let mut parser = Parser::new();
        let tree = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().and_then(|()| parser.parse(line, None));
        let mut is_whole = tree.as_ref().is_some_and(|tree| !tree.root_node().has_error());
        let mut unseen: Vec<_> = tree.iter().map(|tree| (tree.root_node(), 0)).collect();
        while let Some((node, depth)) = unseen.pop() {
            is_whole &= depth < MAX_DEPTH || matches!(node.kind(), "list" | "command");
            if is_whole || depth < MAX_DEPTH {
                let below = if node.kind() == "list" { depth } else { depth + 1 };
                unseen.extend(script.visit(node, line).into_iter().rev().map(|child| (child, below)));
            }
        }
        if !is_whole {
            script.is_plain = false;
            script.guess(line);
        }
        script
    }

    /// Gives the children that are left to look at.
    fn visit<'a>(&mut self, node: Node<'a>, line: &str) -> Vec<Node<'a>> {
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        let written = text(node, line);
        match node.kind() {
            "file_redirect" if PLAIN_REDIRECTS.contains(&written.replace(' ', "").as_str()) => return Vec::new(),
            // The parser takes the arguments after a redirection for more of its targets.
            "file_redirect" if let Some(command) = self.commands.last_mut() => {
                command.extend(words(node, &["destination"], line).into_iter().skip(1));
            }
            "command" => {
                let words = words(node, &["name", "argument"], line);
                self.commands.extend((!words.is_empty()).then_some(words));
            }
            "declaration_command" | "unset_command" => self.guess(written),
            "heredoc_body" => self.inputs.push(written.to_owned()),
            "herestring_redirect" => self.inputs.push(Word::read(written.trim_start_matches('<')).text().to_owned()),
            _ => {}
        }
        let listed = if node.is_named() { PLAIN.as_slice() } else { &PLAIN_TOKENS };
        self.is_plain &= listed.contains(&node.kind()) && agrees_with_bash(node, &children, line);
        children
    }

    /// For what the parser can't read: any stretch between the shell's separators may be a command.
    fn guess(&mut self, line: &str) {
        let stretches = line.split(['\n', ';', '&', '|', '(', ')', '`', '{', '}']);
        let commands = stretches.map(|stretch| stretch.split_whitespace().map(Word::read).collect::<Vec<_>>());
        self.commands.extend(commands.filter(|words| !words.is_empty()));
    }
}

fn text<'a>(node: Node, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

/// The words in these fields of a node.
fn words(node: Node, fields: &[&str], line: &str) -> Vec<Word> {
    let mut parts = Vec::new();
    for field in fields {
        parts.extend(node.children_by_field_name(field, &mut node.walk()).map(|child| child.byte_range()));
    }
    // The parser splits a word where a backslash continues the line.
    parts.dedup_by(|next, word| {
        let is_one = line.get(word.end..next.start).is_some_and(|gap| gap.replace("\\\n", "").is_empty());
        word.end = if is_one { next.end } else { word.end };
        is_one
    });
    parts.into_iter().filter_map(|part| line.get(part)).map(Word::read).collect()
}

/// The parser is more lenient than bash. What it passes over or takes for text must be just that to bash too.
fn agrees_with_bash(node: Node, children: &[Node], line: &str) -> bool {
    let range = if node.kind() == "program" { 0..line.len() } else { node.byte_range() };
    let starts = [range.start].into_iter().chain(children.iter().map(Node::end_byte));
    let mut gaps = starts.zip(children.iter().map(Node::start_byte).chain([range.end])).map(|(a, b)| line.get(a..b));
    let mut gaps_are = |blanks: &[char]| {
        gaps.all(|gap| gap.is_some_and(|gap| gap.replace(" \\\n", " ").chars().all(|it| blanks.contains(&it))))
    };
    match node.kind() {
        "word" => !has_unescaped(text(node, line), " \t\n;&|<>()`$'\""),
        "string_content" => !has_unescaped(text(node, line), "`$\""),
        "comment" => {
            line.get(..range.start).is_some_and(|it| it.is_empty() || it.ends_with('\n') && !it.ends_with("\\\n"))
        }
        "command" | "redirected_statement" => gaps_are(&[' ', '\t']),
        "concatenation" | "command_name" => gaps_are(&[]),
        "\"" => text(node, line).trim_start() == "\"",
        _ => children.is_empty() || gaps_are(&[' ', '\t', '\n']),
    }
}

fn has_unescaped(text: &str, special: &str) -> bool {
    let mut rest = text.chars();
    while let Some(next) = rest.next() {
        if special.contains(next) || next == '\\' && rest.next().is_none_or(|escaped| escaped == '\n') {
            return true;
        }
    }
    false
}
