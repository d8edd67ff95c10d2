//! Exact, unique text replacement that is blind to line ends and leaves them as they were.

use serde::Deserialize;

/// How many places an error lists for a text that is not unique.
const PLACES_NAMED: usize = 5;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Replacement {
    #[serde(alias = "old_text")]
    old_text: String,
    #[serde(alias = "new_text")]
    new_text: String,
}

/// Applies the replacements in order, each to the result of those before it.
pub(super) fn apply(original: &str, replacements: &[Replacement]) -> Result<String, String> {
    if replacements.is_empty() {
        return Err("`edits` is empty; give at least one {oldText, newText}.".to_owned());
    }
    let mut text = original.to_owned();
    for (index, replacement) in replacements.iter().enumerate() {
        replace_once(&mut text, replacement)
            .map_err(|cause| format!("edits[{index}]: {cause} Nothing was changed."))?;
    }
    if text == original {
        return Err("The edits change nothing: newText equals oldText.".to_owned());
    }
    Ok(text)
}

/// Gives new contents the line ends of the file that they replace, unless they bring their own.
pub(super) fn with_line_ends_of(previous: &str, contents: &str) -> String {
    let mostly_crlf = previous.matches("\r\n").count() * 2 > previous.matches('\n').count();
    if mostly_crlf && !contents.contains('\r') { contents.replace('\n', "\r\n") } else { contents.to_owned() }
}

fn replace_once(text: &mut String, replacement: &Replacement) -> Result<(), String> {
    let [plain, old, new] =
        [&*text, &replacement.old_text, &replacement.new_text].map(|text| text.replace("\r\n", "\n"));
    let found = find_unique(&plain, &old)?;
    // Context that both texts share keeps its bytes, and so its line ends.
    let before = shared_length(old.chars(), new.chars());
    let after = shared_length(old[before..].chars().rev(), new[before..].chars().rev());
    let start = offset_in(text, found + before);
    let end = offset_in(text, found + old.len() - after);

    let nearest = text[start..].find('\n').map(|at| start + at).or_else(|| text.rfind('\n'));
    let is_crlf = |newline: usize| text[..newline].ends_with('\r');
    let mut replaced_ends = text[start..end].match_indices('\n').map(|(at, _)| start + at);
    let mut inserted = String::new();
    for character in new[before..new.len() - after].chars() {
        if character == '\n' && replaced_ends.next().or(nearest).is_some_and(is_crlf) {
            inserted.push('\r');
        }
        inserted.push(character);
    }
    text.replace_range(start..end, &inserted);
    Ok(())
}

fn shared_length(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(shared, _)| shared.len_utf8()).sum()
}

/// Turns an offset in the text without its CRs into one in the text itself.
fn offset_in(text: &str, plain_offset: usize) -> usize {
    text.match_indices("\r\n").fold(plain_offset, |offset, (at, _)| offset + usize::from(at < offset))
}

fn find_unique(text: &str, old: &str) -> Result<usize, String> {
    if old.is_empty() {
        return Err("oldText is empty. To create or overwrite a file, use `write`.".to_owned());
    }
    let first = text.find(old).ok_or_else(|| explain_absence(text, old))?;
    if text.rfind(old) == Some(first) {
        return Ok(first);
    }
    let line_of = |(at, _): (usize, &str)| (text[..at].matches('\n').count() + 1).to_string();
    let lines: Vec<String> = text.match_indices(old).take(PLACES_NAMED).map(line_of).collect();
    Err(format!("oldText matches more than once (line {}). Add surrounding lines to make it unique.", lines.join(", ")))
}

fn explain_absence(text: &str, old: &str) -> String {
    let first_line = old.lines().map(str::trim).find(|line| !line.is_empty());
    match first_line.and_then(|wanted| text.lines().position(|line| line.trim() == wanted)) {
        Some(index) => format!(
            "oldText was not found. Its first line is at line {}, but whitespace or a later line differs; \
             read that part again and copy it exactly.",
            index + 1
        ),
        None => {
            "oldText was not found. Read the file again and copy the text exactly, without line numbers.".to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn edit(text: &str, pairs: &[(&str, &str)]) -> Result<String, String> {
        let replacement = |(old, new): &(&str, &str)| Replacement { old_text: (*old).into(), new_text: (*new).into() };
        apply(text, &pairs.iter().map(replacement).collect::<Vec<_>>())
    }

    #[test]
    fn line_ends_stay_as_they_were() {
        for (text, old, new, expected) in [
            ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc", "A\nB\nC", "A\r\nB\nC\r\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc\n", "a\nc\n", "a\r\nc\r\n"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\nb\n", "a\r\nb", "é\r\nè", "é\nè\n"),
        ] {
            assert_eq!(edit(text, &[(old, new)]).as_deref(), Ok(expected));
        }
        assert_eq!(with_line_ends_of("a\r\n", "b\nc\n"), "b\r\nc\r\n");
    }

    #[test]
    fn refusals_say_what_to_do() {
        for (text, pairs, expected) in [
            ("x\ny\nx\n", &[("x", "z")][..], "more than once (line 1, 3)"),
            ("aaa", &[("aa", "b")], "more than once"),
            ("a\n\tb\n", &[("a", "c"), ("  b", "d")], "edits[1]: oldText was not found. Its first line is at line 2"),
            ("a", &[("", "b")], "use `write`"),
            ("a", &[("a", "a")], "change nothing"),
            ("a", &[], "`edits` is empty"),
        ] {
            let error = edit(text, pairs).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn only_the_match_changes(parts in prop::array::uniform4("(a|é|è|\n|\r\n){0,6}")) {
            let [before, old, new, after] = parts;
            let edited = edit(&format!("{before}<{old}>{after}"), &[(&format!("<{old}>"), &format!("<{new}!>"))]).unwrap();
            let middle = edited.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&after)).unwrap();
            prop_assert_eq!(middle.replace('\r', ""), format!("<{new}!>").replace('\r', ""));
        }
    }
}
