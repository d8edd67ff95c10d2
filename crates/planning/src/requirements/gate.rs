//! The start gate's state machine. It only takes and returns values.

use jucode_protocol::{ApprovalMode, Error, Gate, GateStage, Result, SessionId, WorkMode};

pub(super) fn begin(session: SessionId, plan: bool, mode: WorkMode) -> Gate {
    Gate { session, stage: GateStage::Understand, plan, mode, answered: false }
}

/// The gate after a confirmation; none after the last. `seen` is the step that the user had before them.
pub(super) fn confirm(gate: &Gate, is_busy: bool, seen: Option<GateStage>) -> Result<Option<Gate>> {
    if seen.is_some_and(|seen| seen != gate.stage) {
        return Err(Error::conflict("the gate has moved on to another step: look at that one first"));
    }
    if is_busy {
        return Err(Error::conflict("the session has not finished this step: wait for its turn to end"));
    }
    let plans_next = gate.plan && gate.stage == GateStage::Understand;
    Ok(plans_next.then(|| Gate { stage: GateStage::Plan, answered: false, ..gate.clone() }))
}

/// The mode to work in, for an engine.
pub(super) fn approval_mode(mode: WorkMode, engine: &str) -> ApprovalMode {
    match mode {
        WorkMode::Plan if engine == "claude" || engine == "codex" => ApprovalMode::Plan,
        WorkMode::Plan | WorkMode::Ask | WorkMode::Manual | WorkMode::ReadOnly => ApprovalMode::Manual,
        WorkMode::Auto => ApprovalMode::Auto,
        WorkMode::Edits | WorkMode::AutoEdit => ApprovalMode::AutoEdit,
        WorkMode::All | WorkMode::FullAuto | WorkMode::FullAccess => ApprovalMode::FullAccess,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn seen() -> impl Strategy<Value = Option<GateStage>> {
        prop::sample::select(vec![None, Some(GateStage::Understand), Some(GateStage::Plan), Some(GateStage::Go)])
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_opens_after_one_confirmation_a_step_and_never_while_busy(
            plan: bool,
            tries in prop::collection::vec((any::<bool>(), seen()), 0..8),
        ) {
            let (mut gate, mut confirmed) = (Some(begin("s".parse().unwrap(), plan, WorkMode::All)), 0);
            for (is_busy, seen) in tries {
                let Some(standing) = gate.clone() else { break };
                if let Ok(next) = confirm(&Gate { answered: true, ..standing.clone() }, is_busy, seen) {
                    prop_assert!(!is_busy && seen.is_none_or(|seen| seen == standing.stage));
                    prop_assert!(next.iter().all(|next| !next.answered && next.mode == WorkMode::All));
                    (gate, confirmed) = (next, confirmed + 1);
                }
            }
            prop_assert_eq!(gate.is_none(), confirmed == 1 + usize::from(plan));
        }
    }

    #[test]
    fn plan_is_manual_on_the_built_in_engine() {
        let modes = ["jucode", "claude"].map(|engine| approval_mode(WorkMode::Plan, engine));
        assert_eq!(modes, [ApprovalMode::Manual, ApprovalMode::Plan]);
    }
}
