//! An edit as a diff, whose hunks a person can allow one by one.

use std::ops::Range;
use std::time::Duration;

use jucode_config::redact;
use jucode_protocol::Hunk;
use jucode_protocol::text::head;

const MAX_DIFF_BYTES: usize = 256 * 1024;
/// Past this, the diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

pub(super) struct Diff {
    /// In the unified format, and cut if it is too long.
    pub(super) text: String,
    /// None for a diff that was cut, since nobody could choose among them.
    parts: Vec<Part>,
}

struct Part {
    hunk: Hunk,
    /// The bytes that it replaces, and those of the new text that take their place.
    old: Range<usize>,
    new: Range<usize>,
}

impl Diff {
    /// `old` is `None` for a file that is not there yet.
    pub(super) fn new(file: &str, old: Option<&str>, new: &str) -> Self {
        let path = file.trim_start_matches('/');
        let old_name = if old.is_some() { format!("a/{path}") } else { "/dev/null".to_owned() };
        let lines = jucode_engine::diff_lines(old.unwrap_or_default(), new, DIFF_TIME);
        let text = lines.unified_diff().header(&old_name, &format!("b/{path}")).to_string();
        if text.len() > MAX_DIFF_BYTES {
            let start = head(&text, MAX_DIFF_BYTES).rsplit_once('\n').map_or("", |(start, _)| start);
            return Self { text: format!("{start}\n[… the rest of the diff is left out]\n"), parts: Vec::new() };
        }
        let (old_starts, new_starts) = (starts(lines.iter_old_slices()), starts(lines.iter_new_slices()));
        let mut parts = Vec::new();
        for hunk in lines.unified_diff().iter_hunks() {
            let Some((first, last)) = hunk.ops().first().zip(hunk.ops().last()) else { continue };
            let shown = hunk.to_string();
            let lines = redact(&shown).lines().skip(1).map(str::to_owned).collect();
            let (id, header) = (format!("h{}", parts.len() + 1), hunk.header().to_string());
            parts.push(Part {
                hunk: Hunk { id, file: file.to_owned(), header, lines },
                old: old_starts[first.old_range().start]..old_starts[last.old_range().end],
                new: new_starts[first.new_range().start]..new_starts[last.new_range().end],
            });
        }
        Self { text, parts }
    }

    pub(super) fn hunks(&self) -> impl Iterator<Item = &Hunk> {
        self.parts.iter().map(|part| &part.hunk)
    }

    /// The old text with only these hunks of the new one. Both must be the texts that the diff was made of.
    pub(super) fn apply(&self, old: &str, new: &str, chosen: &[String]) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for part in self.parts.iter().filter(|part| chosen.contains(&part.hunk.id)) {
            text.extend([&old[copied..part.old.start], &new[part.new.clone()]]);
            copied = part.old.end;
        }
        text + &old[copied..]
    }
}

/// Where each line starts, and where the last one ends.
fn starts<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let ends = lines.scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::with_cases(200) })]

        #[test]
        fn hunks_are_independent_of_each_other(
            lines in prop::collection::vec((0..12, "[a项]{0,2}(\n|\r\n|\r)"), 0..60),
            last in "[a项]{0,2}",
            picks: u8,
        ) {
            let side = |without| lines.iter().filter(|(it, _)| *it != without).map(|(_, line)| &**line).collect::<String>();
            let (old, new) = (side(0), side(1) + &last);
            let diff = Diff::new("f", Some(&old), &new);
            let all: Vec<_> = diff.hunks().map(|hunk| hunk.id.clone()).collect();
            prop_assert_eq!(&diff.apply(&old, &new, &all), &new);
            prop_assert_eq!(&diff.apply(&old, &new, &[]), &old);
            let half = |bit| all.iter().zip(0..).filter(|(_, at)| picks >> (at % 8) & 1 == bit).map(|(id, _)| id.clone()).collect::<Vec<_>>();
            let sizes = [0, 1].map(|bit| diff.apply(&old, &new, &half(bit)).len());
            prop_assert_eq!(sizes[0] + sizes[1], old.len() + new.len());
        }
    }
}
