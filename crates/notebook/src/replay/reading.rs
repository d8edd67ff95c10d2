//! What a cell's text says of the names that it uses, calls and sets.

use std::collections::BTreeSet;

use jucode_protocol::Language;

use super::{
    tokens::{
        self, Statement,
        Token::{self, Literal, Name, Sign},
        UNREADABLE,
    },
    words::{self, Vocabulary},
};

pub(super) type Names = BTreeSet<String>;

#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// The first thing in it that is not safe, whatever came before the cell.
    pub(super) flaw: Option<String>,
    /// The variables that it may take from earlier cells.
    pub(super) uses: Names,
    /// Those, and its own that it uses.
    pub(super) mentions: Names,
    /// What it calls that is on none of the safe lists.
    pub(super) strange_calls: Names,
    /// The variables that it may assign to, or to a part of.
    pub(super) sets: Names,
    /// Those that are sure to be its own when it ends.
    pub(super) renews: Names,
    pub(super) functions: Names,
    pub(super) imports: Names,
    /// The imports that are not safe to use.
    pub(super) outward: Names,
    /// It may change the objects that it uses.
    pub(super) changes_in_place: bool,
    /// It may set any variable.
    pub(super) is_opaque: bool,
}

struct Reader {
    is_r: bool,
    words: &'static Vocabulary,
    found: Reading,
    /// Loop variables, which a loop over nothing does not set.
    own: Names,
}

pub(super) fn read(language: Language, code: &str) -> Reading {
    let (found, own) = Default::default();
    let mut reader = Reader { is_r: language == Language::R, words: words::of(language), found, own };
    for Statement { tokens, is_nested } in tokens::statements(language, code) {
        let (tokens, depths): (Vec<_>, Vec<_>) = tokens.into_iter().unzip();
        match tokens[..] {
            [Name("import" | "from"), ..] if !reader.is_r => reader.import(&tokens),
            [Name("library" | "require"), Sign("("), Name(library) | Literal(library), Sign(")")] if reader.is_r => {
                reader.library(library);
            }
            [Sign("%"), Name("matplotlib"), Name("inline")] => {}
            _ => reader.statement(&tokens, &depths, is_nested),
        }
    }
    reader.found
}

impl Reader {
    fn flaw(&mut self, what: String) {
        self.found.flaw.get_or_insert(what);
    }

    fn opaque(&mut self, what: String) {
        self.found.is_opaque = true;
        self.flaw(what);
    }

    fn library(&mut self, name: &str) {
        if !self.words.libraries.has(name) && !self.words.outward.has(name) {
            self.flaw(format!("it loads `{name}`, which is not known to be safe"));
        }
    }

    fn import(&mut self, tokens: &[Token]) {
        let (from, items) = tokens.split_at(tokens.iter().position(|it| *it == Name("import")).unwrap_or(0));
        if items.contains(&Sign("*")) || from.get(1) == Some(&Sign(".")) {
            return self.opaque("it imports names that can't be known".to_owned());
        }
        for item in items[1..].split(|it| *it == Sign(",")).filter(|item| names(item).next().is_some()) {
            let path: Vec<_> = names(from).skip(1).chain(names(item).take_while(|name| *name != "as")).collect();
            let Some((&library, &last)) = path.first().zip(path.last()) else { continue };
            let alias = names(item).skip_while(|name| *name != "as").nth(1);
            let bound = alias.unwrap_or(if from.is_empty() { library } else { last }).to_owned();
            self.library(library);
            // Under another name, a function would pass for one that is on a list.
            let is_disguised = alias.is_some_and(|alias| self.words.pure.has(alias) || self.words.changing.has(alias));
            if !self.words.libraries.has(library) || is_disguised || path.iter().any(|it| self.words.risky.has(it)) {
                self.found.outward.insert(bound.clone());
            }
            self.found.renews.insert(bound.clone());
            self.found.imports.insert(bound);
        }
    }

    fn statement(&mut self, tokens: &[Token], depths: &[usize], is_nested: bool) {
        let assigns = |at: &usize| match tokens[*at] {
            Sign("=") => depths[*at] == 0,
            sign => matches!(sign, Sign("<-" | "<<-" | ":=")),
        };
        let (targets, value) = tokens.split_at((0..tokens.len()).rfind(assigns).unwrap_or(0));
        let is_plain = !is_nested
            && targets.iter().all(|it| *it == Sign(",") || matches!(it, Name(name) if !self.words.keywords.has(name)));
        self.definitions(tokens, targets, value);
        for at in (0..tokens.len()).skip(if is_plain { targets.len() } else { 0 }) {
            self.token(&tokens[..at], tokens[at], tokens.get(at + 1).copied(), depths[at]);
        }
        // In `if a: b = 1`, only `b` is set.
        let has_header = matches!(tokens[0], Name(name) if self.words.keywords.has(name));
        let colon = (0..targets.len()).rfind(|&at| has_header && tokens[at] == Sign(":") && depths[at] == 0);
        self.found.sets.extend(self.variables(&targets[colon.unwrap_or(0)..]));
        self.found.renews.extend(self.variables(if is_plain { targets } else { &[] }));
        if let (false, [Name("def" | "class"), Name(name), ..]) = (is_nested, tokens) {
            self.found.renews.insert((*name).to_owned());
        }
    }

    /// Finds the ways of setting a name that are no plain assignment.
    fn definitions(&mut self, tokens: &[Token], targets: &[Token], value: &[Token]) {
        if let ([Name(name)], [_, Name("lambda" | "function") | Sign("\\"), ..]) = (targets, value) {
            self.found.functions.insert((*name).to_owned());
        }
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [Name("def" | "class"), Name(name), ..] if !self.is_r => {
                    self.found.functions.insert((*name).to_owned());
                    self.found.sets.insert((*name).to_owned());
                }
                [Name("as") | Sign("->" | "->>"), Name(name), ..] => drop(self.found.sets.insert((*name).to_owned())),
                [Name("del"), rest @ ..] => self.found.sets.extend(self.variables(rest)),
                [Name("for"), rest @ ..] => {
                    let own = self.variables(rest.split(|it| *it == Name("in")).next().unwrap_or_default());
                    self.found.sets.extend(own.iter().filter(|_| at == 0).cloned());
                    self.own.extend(own);
                }
                _ => {}
            }
        }
    }

    fn token(&mut self, before: &[Token], token: Token, next: Option<Token>, depth: usize) {
        let last = before.last().copied();
        match token {
            Name(name) if matches!(last, Some(Name("def" | "class"))) || self.words.keywords.has(name) => {}
            Name(name) if next == Some(Sign("=")) && depth > 0 => {
                self.found.changes_in_place |= matches!(name, "inplace" | "out");
                if name == "file" {
                    self.flaw("it names a `file` to use".to_owned());
                }
            }
            Name(name) if matches!(next, Some(Sign("::" | ":::"))) => self.library(name),
            Name(name) => {
                let is_called = next == Some(Sign("(")) || matches!(last, Some(Sign("%>%" | "@")));
                self.name(name, is_called, matches!(last, Some(Sign("." | "$"))));
            }
            Literal(text) if text.contains("://") => self.flaw("it names an address on the network".to_owned()),
            Literal("now" | "today") => self.flaw("it may depend on the time".to_owned()),
            Sign("(") if matches!(last, Some(Sign("]") | Literal(_))) || (last == Some(Sign(")")) && !self.is_r) => {
                self.found.changes_in_place = true;
                self.flaw("it calls a function that it does not name".to_owned());
            }
            Sign(UNREADABLE) => self.opaque("it has syntax that can't be judged".to_owned()),
            Sign("%" | "!") if !self.is_r && matches!(last, None | Some(Sign("=" | ":"))) => {
                self.opaque("it has a magic or a shell command".to_owned());
            }
            Sign(operator) if self.is_r && operator.starts_with('%') => self.name(operator, true, true),
            Literal(_) | Sign(_) => {}
        }
    }

    fn name(&mut self, name: &str, is_called: bool, is_member: bool) {
        let words = self.words;
        if words.opaque.has(name) && (is_called || !self.is_r) {
            self.opaque(format!("it uses `{name}`, which can do anything"));
        } else if words.writing.has(name) {
            self.flaw(format!("it uses `{name}`, which writes"));
        } else if words.risky.has(name) || (name.starts_with("__") && name != "__name__") {
            self.found.changes_in_place |= is_called;
            self.flaw(format!("it uses `{name}`, which is not safe to repeat"));
        } else if is_called && words.changing.has(name) {
            self.found.changes_in_place = true;
        } else if is_called && !words.pure.has(name) {
            self.found.strange_calls.insert(name.to_owned());
        }
        if is_member {
            return;
        }
        self.found.mentions.insert(name.to_owned());
        if !self.found.renews.contains(name) && !self.own.contains(name) {
            self.found.uses.insert(name.to_owned());
        }
        if self.found.outward.contains(name) {
            self.flaw(format!("it uses `{name}`, which is not safe to repeat"));
        }
    }

    /// The names that are no members and no keywords.
    fn variables(&self, tokens: &[Token]) -> Vec<String> {
        let is_member = |at: usize| matches!(tokens[..at].last(), Some(Sign("." | "$")));
        let bare = (0..tokens.len()).filter(|&at| !is_member(at)).flat_map(|at| names(&tokens[at..=at]));
        bare.filter(|name| !self.words.keywords.has(name)).map(str::to_owned).collect()
    }
}

fn names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Name(name) = token { Some(*name) } else { None })
}
