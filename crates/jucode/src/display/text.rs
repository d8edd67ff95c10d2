//! Makes text from models and tools harmless to a terminal, and makes it fit.

use std::time::{Duration, SystemTime};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Prose, with a picture in place of each control character but the line feed and the tab.
pub(crate) fn prose(text: &str) -> String {
    text.chars().filter(|c| *c != '\r').map(picture).collect()
}

/// Text that a person may have to judge: it can't return the carriage or change its own direction either.
pub(crate) fn literal(text: &str) -> String {
    let visible = |c| match c {
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c => picture(c),
    };
    text.chars().map(visible).collect()
}

/// Literal text with each run of spaces and line ends as one space.
pub(crate) fn one_line(text: &str) -> String {
    literal(&text.split_ascii_whitespace().collect::<Vec<_>>().join(" "))
}

/// JSON text with the control characters escaped that JSON itself lets through.
pub(crate) fn json(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => escaped.push(c),
        }
    }
    escaped
}

fn picture(c: char) -> char {
    match c {
        '\n' | '\t' => c,
        '\0'..' ' => char::from_u32(u32::from('␀') + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}

/// The start of a line, within so many columns.
pub(crate) fn fit(line: &str, columns: usize) -> String {
    if line.width() <= columns {
        return line.to_owned();
    }
    format!("{}…", &line[..bytes_within(line.chars(), columns.saturating_sub(1))])
}

/// The end of a line, within so many columns.
pub(crate) fn fit_end(line: &str, columns: usize) -> String {
    if line.width() <= columns {
        return line.to_owned();
    }
    format!("…{}", &line[line.len() - bytes_within(line.chars().rev(), columns.saturating_sub(1))..])
}

fn bytes_within(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used <= columns
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// How long ago a time on the wire was.
pub(crate) fn ago(milliseconds: u64) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    match now.saturating_sub(Duration::from_millis(milliseconds)).as_secs() / 60 {
        0 => "now".to_owned(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_control_character_gets_through() {
        let hostile = "a\x1b]0;b\x07\u{9b}2J\r\n\t\u{202e}";
        assert_eq!(prose(hostile), "a␛]0;b␇�2J\n\t\u{202e}");
        assert_eq!(literal(hostile), "a␛]0;b␇�2J␍\n\t�");
        assert_eq!(one_line(hostile), "a␛]0;b␇�2J �");
        assert_eq!(json("\"\u{9b}\""), r#""\u009b""#);
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!([fit("项目计划", 8), fit("项目计划", 6), fit_end("项目计划", 5)], ["项目计划", "项目…", "…计划"]);
    }
}
