//! The record of progress: what a model may make of it, and what an agent may add.

use jucode_protocol::{Progress, text};
use serde::Deserialize;
use serde_json::Value;

use crate::drop_nulls;

const BRACES_TRIED: usize = 8;
const ITEMS: usize = 30;
const ITEM_BYTES: usize = 500;
const NOTE_BYTES: usize = 2000;

/// The record in a model's answer. `None` if it holds none, or one with no goal and no item.
///
/// What only ever grows is kept from `previous` if the answer leaves it out.
pub(super) fn parse(answer: &str, previous: &Progress) -> Option<Progress> {
    let answer = answer.rsplit("</think>").next()?;
    // Words before the record may have braces too.
    let object_at = |(at, _)| serde_json::Deserializer::from_str(&answer[at..]).into_iter::<Value>().next()?.ok();
    let mut found = answer.match_indices('{').take(BRACES_TRIED).find_map(object_at)?;
    drop_nulls(&mut found);
    let mut record = tidy(Progress::deserialize(&found).ok()?);
    if record.goal.is_empty() && lists(&mut record).iter().all(|list| list.is_empty()) {
        return None;
    }
    let or_previous = |key, given, old: &Vec<String>| if found.get(key).is_some() { given } else { old.clone() };
    Some(Progress {
        goal: if record.goal.is_empty() { previous.goal.clone() } else { record.goal },
        decided: or_previous("decided", record.decided, &previous.decided),
        done: or_previous("done", record.done, &previous.done),
        files: or_previous("files", record.files, &previous.files),
        ..record
    })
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
    use serde_json::json;

    use super::*;

    fn record(fields: Value) -> Progress {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn only_a_whole_record_is_taken() {
        let answer = r#"<think>{}</think>For {R-1}: ```json {"goal":"g","done":["a"," a",""],"note":null}``` {}"#;
        assert_eq!(parse(answer, &Progress::default()), Some(record(json!({"goal": "g", "done": ["a"]}))));
        let shapes = [r#"{"goal":"cut"#, r#"{"error":"busy"}"#, r#"{"note":"Sorry"}"#, r#"{"goal":"g","done":"all"}"#];
        for bad in ["ok", "{}"].into_iter().chain(shapes) {
            assert_eq!(parse(bad, &Progress::default()), None, "{bad}");
        }
    }

    #[test]
    fn a_record_that_leaves_parts_out_loses_no_history() {
        let previous = record(json!({"goal": "g", "decided": ["a"], "done": ["b"], "doing": ["c"], "files": ["d"]}));
        let expected = record(json!({"goal": "g", "decided": ["a"], "done": ["b"], "next": ["e"]}));
        assert_eq!(parse(r#"{"next":["e"],"files":[]}"#, &previous), Some(expected));
    }
}
