//! Shows a plan while the model is still writing the call that proposes it.

use jucode_protocol::Event;
use serde::Deserialize;

use crate::tools::MAX_PLAN_BYTES;

/// The arguments are read again once they have grown by this much, or by a line.
const STEP_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct PlanDraft {
    id: Option<String>,
    arguments: String,
    read_bytes: usize,
    shown_bytes: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SoFar {
    title: String,
    #[serde(alias = "markdown")]
    plan: String,
}

impl PlanDraft {
    /// Takes more of the call's JSON.
    pub(crate) fn extend(&mut self, piece: &str) -> Option<Event> {
        if self.arguments.len() > 2 * MAX_PLAN_BYTES {
            return None;
        }
        self.arguments.push_str(piece);
        let is_due = piece.contains("\\n") || self.arguments.len() >= self.read_bytes + STEP_BYTES;
        is_due.then(|| self.flush())?
    }

    /// What has not been shown yet. JSON that stops inside an escape or a key waits for its next piece.
    pub(crate) fn flush(&mut self) -> Option<Event> {
        self.read_bytes = self.arguments.len();
        let closed = |end: &str| serde_json::from_str::<SoFar>(&[&self.arguments, end].concat()).ok();
        let SoFar { title, plan } = ["\"}", "}", ""].into_iter().find_map(closed)?;
        let append = plan.get(self.shown_bytes..).filter(|more| !more.is_empty())?.to_owned();
        self.shown_bytes = plan.len();
        let id = self.id.get_or_insert_with(|| format!("plan-{}", jucode_store::random_hex(6))).clone();
        Some(Event::PlanDraft { id, title, append })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_add_up_to_the_plan_wherever_the_json_is_cut() {
        let arguments = r#"{"title": "T", "plan": "a \"b\"\n\\ \u9879 \ud83e\udd80\nend"}"#;
        for size in 1..arguments.len() {
            let (mut draft, mut shown) = (PlanDraft::default(), String::new());
            for piece in arguments.as_bytes().chunks(size) {
                for event in [draft.extend(str::from_utf8(piece).unwrap()), draft.flush()].into_iter().flatten() {
                    let Event::PlanDraft { append, .. } = event else { panic!("{event:?}") };
                    shown += &append;
                }
            }
            assert_eq!(shown, "a \"b\"\n\\ 项 🦀\nend", "{size}");
        }
    }
}
