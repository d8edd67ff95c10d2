//! What the earlier program kept before the model's eyes, though nobody had said it.

use std::collections::BTreeMap;

use super::tree::{Entry, Kind};

/// The pinned skills, the last goal, and the last summary if what it sums up is gone.
pub(super) fn of(branch: &[&Entry]) -> Option<String> {
    let (mut skills, mut goal, mut lost) = (BTreeMap::new(), None, None);
    for entry in branch {
        match &entry.kind {
            Kind::PinnedSkill { name, content } => drop(skills.insert(name, content)),
            Kind::GoalContext { content } => goal = Some(content),
            Kind::Compaction { summary, replaced_through } => {
                lost = branch.iter().all(|kept| Some(kept.id) != *replaced_through).then_some(summary).or(lost);
            }
            _ => {}
        }
    }
    let lost = lost.map(|summary| format!("## A model's summary of messages that are gone\n\n{summary}\n"));
    let goal = goal.map(|goal| format!("## The goal at the time, which may since have been reached\n\n{goal}\n"));
    let skills =
        skills.iter().map(|(name, content)| format!("## The skill {name}, which the user pinned\n\n{content}\n"));
    let sections: Vec<String> = lost.into_iter().chain(goal).chain(skills).collect();
    (!sections.is_empty()).then(|| sections.join("\n"))
}
