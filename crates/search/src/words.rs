//! Splits text into the words that FTS5 indexes, and turns a query into an expression that is only ever words.

/// A longer query is cut: each word costs a pass over its matches.
const MAX_TERMS: usize = 32;
/// A shorter prefix matches too much of the index to be quick.
const MIN_PREFIX_CHARS: usize = 3;
/// Indexed between two solitary characters that are not neighbours, so that no phrase spans them.
const GAP: &str = "\u{e000} ";

/// Whether a character is indexed as a word by itself: a symbol, or one of a script that has no spaces between words.
pub(crate) fn is_solitary(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{0eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17d3}' // Myanmar, Khmer
        | '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' // symbols, emoji
        | '\u{3005}'..='\u{3007}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' // Han
        | '\u{ac00}'..='\u{d7a3}' // Hangul
    )
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || is_solitary(character)
}

/// Control characters, and the signs and box drawing that FTS5 would take for a part of the word beside them.
fn is_separator(character: char) -> bool {
    let is_sign = matches!(character,
        '\u{a0}'..='\u{bf}' | '\u{2100}'..='\u{2bff}' | '\u{e000}'..='\u{f8ff}' | '\u{fffd}' | '\u{1f000}'..='\u{1f2ff}'
    );
    character.is_control() || is_sign && !character.is_alphanumeric()
}

/// The text as FTS5 is given it. Indexes are rebuilt only when their version changes, so that must change with this.
pub(crate) fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    let (mut after_solitary, mut apart) = (false, false);
    for character in text.chars() {
        if is_solitary(character) {
            spaced.push(' ');
            if after_solitary && apart {
                spaced.push_str(GAP);
            }
            spaced.extend([character, ' ']);
            (after_solitary, apart) = (true, false);
        } else if !matches!(character, '\u{fe0e}' | '\u{fe0f}') {
            spaced.push(if is_separator(character) { ' ' } else { character });
            (after_solitary, apart) = (after_solitary && !character.is_alphanumeric(), true);
        }
    }
    spaced
}

/// What somebody is looking for.
pub(crate) struct Query<'a> {
    terms: Vec<&'a str>,
}

impl<'a> Query<'a> {
    /// `None` if the text has no word.
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let terms = text.split_whitespace().map(|term| term.trim_matches(|character| !is_in_word(character)));
        let terms: Vec<_> = terms.filter(|term| !term.is_empty()).take(MAX_TERMS).collect();
        (!terms.is_empty()).then_some(Self { terms })
    }

    /// The same words, with text that has no spaces cut into pairs of characters, since any word may do.
    pub(crate) fn loosened(&self) -> Self {
        let pairs = |word: &'a str| {
            let bounds: Vec<_> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
            match bounds.len() > 3 && word.contains(is_solitary) {
                true => bounds.windows(3).map(|pair| &word[pair[0]..pair[2]]).collect(),
                false => vec![word],
            }
        };
        Self { terms: self.words().flat_map(pairs).take(MAX_TERMS).collect() }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &'a str> {
        self.terms.iter().flat_map(|term| term.split(|character| !is_in_word(character))).filter(|it| !it.is_empty())
    }

    /// Matches text with every term.
    pub(crate) fn all(&self) -> String {
        self.phrases(" AND ")
    }

    /// The same with the last word unfinished, if it is long enough for that.
    pub(crate) fn all_as_prefix(&self) -> Option<String> {
        let letters = self.words().last()?.chars().rev().take_while(|&character| !is_solitary(character)).count();
        (letters >= MIN_PREFIX_CHARS).then(|| self.all() + "*")
    }

    /// Matches text with any term.
    pub(crate) fn any(&self) -> String {
        self.phrases(" OR ")
    }

    fn phrases(&self, joint: &str) -> String {
        let phrase = |term: &&str| format!("\"{}\"", spaced(term).replace('"', " "));
        self.terms.iter().map(phrase).collect::<Vec<_>>().join(joint)
    }
}
