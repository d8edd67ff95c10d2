//! Cutting and mending text without ever splitting a character.

use std::borrow::Cow;

/// The longest start of `text` within `max_bytes`.
pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// The longest end of `text` within `max_bytes`.
pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// The longest start of `text` that takes at most `max_bytes` inside a JSON string.
pub fn head_as_json(text: &str, max_bytes: usize) -> &str {
    let mut size = 0;
    let over = text.bytes().position(|byte| {
        size += match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
            0..0x20 => 6,
            _ => 1,
        };
        size > max_bytes
    });
    head(text, over.unwrap_or(text.len()))
}

/// Replaces each escaped half of a surrogate pair that lacks its other half by U+FFFD.
///
/// JavaScript and Python write such halves when they cut a string, and a JSON parser refuses them.
pub fn mend_json(json: &str) -> Cow<'_, str> {
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += found;
        at += match escaped_unit(json, at) {
            Some(0xd800..0xdc00) if matches!(escaped_unit(json, at + 6), Some(0xdc00..0xe000)) => 12,
            Some(0xd800..0xe000) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

fn escaped_unit(json: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!((head("a项目", 3), head("a项目", 4), head("a", 9)), ("a", "a项", "a"));
        assert_eq!((tail("项目a", 3), tail("项目a", 4), tail("a", 9)), ("a", "目a", "a"));
        assert_eq!((head_as_json("a\n\0项", 8), head_as_json("a\n\0项", 11)), ("a\n", "a\n\0"));
    }

    #[test]
    fn only_lone_surrogates_are_mended() {
        assert_eq!(mend_json(r#""\ud83d \ude00 \ud83d\ud83d\ude00""#), r#""\ufffd \ufffd \ufffd\ud83d\ude00""#);
        for whole in [r#""\ud83d\ude00""#, r#""\\ud83d""#, r#""\项"#, "\\"] {
            assert!(matches!(mend_json(whole), Cow::Borrowed(_)), "{whole}");
        }
    }
}
