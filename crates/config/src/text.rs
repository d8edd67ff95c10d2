//! Undoes what editors and keyboards do to a settings file.

/// Text without the spaces, visible or not, that come along with a paste.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\0' | '\u{1a}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// The text of a file in UTF-8 or UTF-16, or `None` for any other encoding.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok()
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes.to_vec()).ok(),
    }?;
    let text = text.trim_start_matches('\u{feff}');
    Some(if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") })
}

/// What a keyboard, another language or a Markdown fence puts in place of JSON's own spelling.
const RESPELLINGS: [(&str, &str); 7] =
    [("：", ":"), ("，", ","), ("True", "true"), ("False", "false"), ("None", "null"), ("#", "//"), ("```", "//")];

/// The text with curly quotes and [`RESPELLINGS`] put right and every line in place, and the offset in that of the
/// first quote that its line leaves open.
pub(crate) fn straighten(text: &str) -> (String, Option<usize>) {
    let (mut plain, mut open_quote) = (String::with_capacity(text.len()), None);
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        if let Some(quote) = straight_quote(first) {
            let start = plain.len();
            rest = copy_string(after, first, quote, &mut plain);
            open_quote = open_quote.or(plain[start..].contains('\n').then_some(start));
            continue;
        }
        let (typed, meant) = RESPELLINGS.into_iter().find(|(typed, _)| rest.starts_with(typed)).unwrap_or_default();
        let length = match first {
            '/' if after.starts_with('*') => after[1..].find("*/").map_or(rest.len(), |end| end + 4),
            _ if first == '/' || meant == "//" => rest.find('\n').unwrap_or(rest.len()),
            _ => first.len_utf8().max(typed.len()),
        };
        if !is_invisible(first) {
            plain.extend([meant, &rest[typed.len()..length]]);
        }
        rest = &rest[length..];
    }
    (plain, open_quote)
}

/// Text in lower case, with full-width letters made ordinary.
pub(crate) fn fold(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32).unwrap_or(c),
        _ => c,
    };
    text.chars().map(narrow).flat_map(char::to_lowercase).collect()
}

fn straight_quote(c: char) -> Option<char> {
    match c {
        '"' | '“' | '”' | '„' => Some('"'),
        '\'' | '‘' | '’' => Some('\''),
        _ => None,
    }
}

/// Copies a string whose opening quote was just read, and returns what follows it.
fn copy_string<'a>(text: &'a str, opening: char, quote: char, plain: &mut String) -> &'a str {
    plain.push(quote);
    let mut escaped = false;
    for (at, c) in text.char_indices() {
        let after = &text[at + c.len_utf8()..];
        // An editor curls only the quote that was typed last, so the two ends may differ.
        let ends_value =
            || after.trim_start_matches([' ', '\t']).starts_with([',', '，', ':', '：', '}', ']', '\r', '\n']);
        let closes_curly = || straight_quote(c) == Some(quote) && (opening != quote || ends_value());
        if !escaped && (c == quote || closes_curly()) {
            plain.push(quote);
            return after;
        }
        plain.push(c);
        escaped = c == '\\' && !escaped;
    }
    ""
}
