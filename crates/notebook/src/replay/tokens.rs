//! Splits Python or R into statements, just far enough to see its names, calls and assignments.

use jucode_protocol::Language;

/// Strings nested deeper in f-strings than this are not read.
const MAX_NESTING: usize = 8;
const SIGNS: [&str; 12] = ["<<-", "->>", ":::", "<-", "->", "::", ":=", "==", "!=", "<=", ">=", "|>"];
/// Stands for what can't be read.
pub(super) const UNREADABLE: &str = "?";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// The inside of a string, or a number.
    Literal(&'a str),
    Sign(&'a str),
}

#[derive(Debug, Default)]
pub(super) struct Statement<'a> {
    /// Each with the number of brackets around it.
    pub(super) tokens: Vec<(Token<'a>, usize)>,
    /// It is in a block, so it may not run.
    pub(super) is_nested: bool,
}

struct Splitter<'a> {
    is_r: bool,
    statements: Vec<Statement<'a>>,
    current: Statement<'a>,
    depth: usize,
    /// The depths outside R's open braces, within which lines are statements again.
    blocks: Vec<usize>,
}

pub(super) fn statements(language: Language, code: &str) -> Vec<Statement<'_>> {
    let (statements, current, depth, blocks) = Default::default();
    let mut splitter = Splitter { is_r: language == Language::R, statements, current, depth, blocks };
    splitter.split(code, 0);
    splitter.end_statement(false);
    splitter.statements
}

impl<'a> Splitter<'a> {
    fn split(&mut self, mut rest: &'a str, nesting: usize) {
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '#' if nesting == 0 => rest.find('\n').unwrap_or(rest.len()),
                '\\' if rest[1..].starts_with('\n') => 2,
                '\n' | ';' if self.depth == 0 && !self.goes_on() => {
                    let is_nested = first == ';' && self.current.is_nested || rest[1..].starts_with([' ', '\t']);
                    self.end_statement(is_nested);
                    1
                }
                _ if first.is_whitespace() => first.len_utf8(),
                '"' | '\'' | '`' => self.string(rest, nesting),
                _ if first.is_alphanumeric() || first == '_' || (first == '.' && self.is_r) => self.word(rest),
                _ => self.sign(rest, first),
            };
            rest = &rest[length..];
        }
    }

    /// In R, a line that ends with an operator does.
    fn goes_on(&self) -> bool {
        self.is_r && matches!(self.current.tokens.last(), Some((Token::Sign(sign), _)) if ![")", "]"].contains(sign))
    }

    fn end_statement(&mut self, next_is_nested: bool) {
        let is_nested = if self.is_r { !self.blocks.is_empty() } else { next_is_nested };
        let ended = std::mem::replace(&mut self.current, Statement { tokens: Vec::new(), is_nested });
        self.statements.extend(Some(ended).filter(|ended| !ended.tokens.is_empty()));
    }

    fn push(&mut self, token: Token<'a>) {
        self.current.tokens.push((token, self.depth));
    }

    fn word(&mut self, rest: &'a str) -> usize {
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit());
        let is_part = |next: char| next.is_alphanumeric() || next == '_' || (next == '.' && (self.is_r || is_number));
        let word = &rest[..rest.find(|next| !is_part(next)).unwrap_or(rest.len())];
        self.push(if is_number { Token::Literal(word) } else { Token::Name(word) });
        word.len()
    }

    fn sign(&mut self, rest: &'a str, first: char) -> usize {
        let named = (self.is_r && first == '%').then(|| rest[1..].find('%')).flatten().map(|end| &rest[..end + 2]);
        let mut known = SIGNS.into_iter().filter(|sign| self.is_r || sign.ends_with('='));
        let sign = named.or(known.find(|sign| rest.starts_with(sign))).unwrap_or(&rest[..first.len_utf8()]);
        match first {
            '{' if self.is_r => {
                self.blocks.push(std::mem::take(&mut self.depth));
                self.end_statement(true);
            }
            '}' if self.is_r => {
                self.depth = self.blocks.pop().unwrap_or(0);
                self.end_statement(false);
            }
            _ => {
                self.depth = self.depth.saturating_sub(usize::from(")]}".contains(first)));
                self.push(Token::Sign(sign));
                self.depth += usize::from("([{".contains(first));
            }
        }
        sign.len()
    }

    fn string(&mut self, rest: &'a str, nesting: usize) -> usize {
        let is_triple = !self.is_r && ["\"\"\"", "'''"].iter().any(|quote| rest.starts_with(quote));
        let (quote, inside) = rest.split_at(if is_triple { 3 } else { 1 });
        let is_prefix = |name: &str| name.len() <= 2 && name.chars().all(|letter| "rbuftRBUFT".contains(letter));
        let prefix = self.current.tokens.pop_if(|last| matches!(last.0, Token::Name(name) if is_prefix(name)));
        let mut is_escaped = false;
        let end = inside.char_indices().find(|&(at, letter)| {
            let ends = !is_escaped && inside[at..].starts_with(quote);
            is_escaped = !is_escaped && letter == '\\';
            ends
        });
        // R's raw strings end by other rules.
        let Some((end, _)) = end.filter(|_| nesting < MAX_NESTING && !(self.is_r && prefix.is_some())) else {
            self.push(Token::Sign(UNREADABLE));
            return rest.len();
        };
        self.push(if quote == "`" { Token::Name(&inside[..end]) } else { Token::Literal(&inside[..end]) });
        if matches!(prefix, Some((Token::Name(name), _)) if name.contains(['f', 'F', 't', 'T'])) {
            self.fields(&inside[..end], nesting + 1);
        }
        end + 2 * quote.len()
    }

    /// Reads the code in an f-string.
    fn fields(&mut self, text: &'a str, nesting: usize) {
        let (depth, mut open, mut start) = (self.depth, 0_usize, 0);
        for (at, brace) in text.match_indices(['{', '}']) {
            open = if brace == "{" { open + 1 } else { open.saturating_sub(1) };
            if brace == "{" && open == 1 {
                start = at;
            } else if brace == "}" && open == 0 && text[start..].starts_with('{') {
                self.split(&text[start..=at], nesting);
                (self.depth, start) = (depth, at);
            }
        }
    }
}
