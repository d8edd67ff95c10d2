//! Finds a query's words in a text, and cuts out the part around them.

use std::ops::Range;

use crate::words::{Query, is_in_word, is_solitary};

const SNIPPET_BYTES: usize = 240;

/// Where the query's words are, in order and apart.
fn matches(text: &str, query: &Query) -> Vec<Range<usize>> {
    let folded = fold_case(text);
    let mut found = Vec::new();
    for word in query.words().map(fold_case) {
        let starts_word = |at: &usize| {
            let before = folded[..*at].chars().next_back();
            word.starts_with(is_solitary) || before.is_none_or(|before| !is_in_word(before) || is_solitary(before))
        };
        found.extend(folded.match_indices(&word).map(|(at, _)| at).filter(starts_word).map(|at| at..at + word.len()));
    }
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

/// Lower case, as far as that moves no character.
fn fold_case(text: &str) -> String {
    let fold = |upper: char| upper.to_lowercase().next().filter(|it| it.len_utf8() == upper.len_utf8());
    text.chars().map(|character| fold(character).unwrap_or(character)).collect()
}

/// Where the first match is; the start if the index matched more loosely than this does.
pub(crate) fn first_match(text: &str, query: &Query) -> usize {
    matches(text, query).first().map_or(0, |range| range.start)
}

/// So many bytes, of which a quarter come before `at` where the text allows.
pub(crate) fn around(text: &str, at: usize, bytes: usize) -> Range<usize> {
    let start = text.ceil_char_boundary(at.saturating_sub(bytes / 4).min(text.len().saturating_sub(bytes)));
    start..text.floor_char_boundary(start + bytes)
}

/// One line around the first match, and the matches in it in UTF-16 code units, as JavaScript counts.
pub(crate) fn snippet(text: &str, query: &Query) -> (String, Vec<(usize, usize)>) {
    let part = around(text, first_match(text, query), SNIPPET_BYTES);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    let words = text[part.clone()].split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty());
    let line =
        [ellipsis(part.start > 0), &words.collect::<Vec<_>>().join(" "), ellipsis(part.end < text.len())].concat();
    let units = |end| line[..end].encode_utf16().count();
    let marks = matches(&line, query).into_iter().map(|range| (units(range.start), units(range.end))).collect();
    (line, marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_is_one_line_with_its_matches_marked() {
        let text = format!("{}\n😀 Über unüber\t迁移 {}", "前".repeat(200), "后".repeat(200));
        let (line, marks) = snippet(&text, &Query::of("迁移 über").unwrap());
        assert!(line.starts_with("…前") && line.ends_with("后…") && line.contains("😀 Über unüber 迁移"), "{line}");
        let units: Vec<_> = line.encode_utf16().collect();
        let marked: Vec<_> = marks.iter().map(|&(start, end)| String::from_utf16_lossy(&units[start..end])).collect();
        assert_eq!(marked, ["Über", "迁移"]);
    }
}
