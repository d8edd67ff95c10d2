//! The record of progress: what a model may make of it, and what an agent may add.

use jucode_protocol::{Progress, text};
use serde_json::Value;

const ITEMS: usize = 30;
const ITEM_BYTES: usize = 500;
const NOTE_BYTES: usize = 2000;

/// The record in a model's answer. `None` if it holds none, or an empty one.
pub(super) fn parse(answer: &str) -> Option<Progress> {
    let answer = answer.rsplit("</think>").next()?;
    let mut found: Value = serde_json::Deserializer::from_str(&answer[answer.find('{')?..]).into_iter().next()?.ok()?;
    found.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(tidy(serde_json::from_value(found).ok()?)).filter(|progress| *progress != Progress::default())
}

/// Appends the items that it lacks.
pub(super) fn extend(mut progress: Progress, mut more: Progress) -> Progress {
    lists(&mut progress).into_iter().zip(lists(&mut more)).for_each(|(list, more)| list.append(more));
    tidy(progress)
}

/// Keeps each item once, and the newest where there are too many.
fn tidy(mut progress: Progress) -> Progress {
    let cut = |words: &str, most| text::head(jucode_config::redact(words).trim(), most).to_owned();
    for list in lists(&mut progress) {
        for item in std::mem::take(list).iter().map(|item| cut(item, ITEM_BYTES)) {
            if !item.is_empty() && !list.contains(&item) {
                list.push(item);
            }
        }
        list.drain(..list.len().saturating_sub(ITEMS));
    }
    Progress { goal: cut(&progress.goal, NOTE_BYTES), note: cut(&progress.note, NOTE_BYTES), ..progress }
}

fn lists(progress: &mut Progress) -> [&mut Vec<String>; 6] {
    let Progress { decided, done, doing, blocked, next, files, .. } = progress;
    [decided, done, doing, blocked, next, files]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_record_is_taken() {
        let answer = "<think>{hm}</think>```json\n{\"goal\":\"g\",\"done\":[\"a\",\" a\",\"\"],\"note\":null}\n``` {}";
        assert_eq!(parse(answer), Some(Progress { goal: "g".into(), done: vec!["a".into()], ..Progress::default() }));
        for bad in ["ok", "{}", "{\"goal\":\"cut", "{\"error\":\"busy\"}", "{\"goal\":\"g\",\"done\":\"all\"}"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
