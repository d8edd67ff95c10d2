//! Which tool calls ask a person.

use jucode_engine::{Abilities, Call, Effect};
use jucode_protocol::{ApprovalMode, Error, Result};

/// What a call needs before it may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Needs {
    Nothing,
    /// Nothing, but only because a command rule says so.
    Rule,
    /// A clear yes from the safety model, or else a person.
    Review,
    Person,
    /// A sandbox where nothing is writable.
    ReadOnly,
    /// Another mode than `plan`.
    OtherMode,
    /// The end of the start gate.
    NoGate,
}

/// How far a grant reaches, from least to most, as the ending of its name. One covers those before it.
const REACHES: [&str; 3] = ["", " in the sandbox", " outside the sandbox"];

/// `is_granted` says whether a person has given the session the [`grant`] of that name.
pub(crate) fn needs(mode: ApprovalMode, call: &Call, is_granted: impl Fn(&str) -> bool) -> Needs {
    if mode == ApprovalMode::Plan {
        return while_planning(call);
    }
    let mut covering = reach(call.effect).into_iter().flat_map(|reach| &REACHES[reach..]);
    if covering.any(|ending| is_granted(&format!("{}{ending}", call.name))) {
        return Needs::Nothing;
    }
    by_mode(mode, call.effect)
}

/// What "always allow" on this call grants; `None` if a person is to be asked each time.
pub(crate) fn grant(call: &Call) -> Option<String> {
    reach(call.effect).map(|reach| format!("{}{}", call.name, REACHES[reach]))
}

fn reach(effect: Effect) -> Option<usize> {
    match effect {
        Effect::AlwaysAsks => None,
        Effect::AllowedByRule | Effect::Escalated | Effect::Unsandboxed => Some(2),
        Effect::Sandboxed => Some(1),
        Effect::Read | Effect::Internal | Effect::Edit | Effect::Mcp { .. } => Some(0),
    }
}

/// No grant and no rule reaches into plan mode.
fn while_planning(call: &Call) -> Needs {
    match call.effect {
        Effect::Read | Effect::Internal | Effect::Mcp { read_only: true } => Needs::Nothing,
        Effect::Sandboxed | Effect::AllowedByRule | Effect::Escalated if call.only_looks => Needs::ReadOnly,
        _ => Needs::OtherMode,
    }
}

fn by_mode(mode: ApprovalMode, effect: Effect) -> Needs {
    use ApprovalMode::{Auto, AutoEdit, FullAccess};
    match (effect, mode) {
        (Effect::AlwaysAsks, _) => Needs::Person,
        (Effect::Read | Effect::Internal, _)
        | (Effect::Edit | Effect::Sandboxed | Effect::Mcp { read_only: true }, AutoEdit | Auto)
        | (_, FullAccess) => Needs::Nothing,
        (Effect::AllowedByRule, _) => Needs::Rule,
        (Effect::Escalated, Auto) => Needs::Review,
        _ => Needs::Person,
    }
}

/// Refuses a mode whose promise can't be kept.
pub(crate) fn check_mode(mode: ApprovalMode, abilities: Abilities) -> Result<()> {
    match mode {
        ApprovalMode::Plan if !abilities.plan_mode => {
            Err(Error::unavailable("this engine has no plan mode; `manual` asks before every change"))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use ApprovalMode::{Auto, AutoEdit, FullAccess, Manual};
    use Needs::{Nothing, Person, Review, Rule};

    use super::*;

    fn call(effect: Effect) -> Call {
        Call { name: "tool".into(), effect, ..Call::default() }
    }

    #[test]
    fn who_asks_by_mode() {
        for (effect, row) in [
            (Effect::Read, [Nothing; 4]),
            (Effect::Internal, [Nothing; 4]),
            (Effect::AllowedByRule, [Rule, Rule, Rule, Nothing]),
            (Effect::Edit, [Person, Nothing, Nothing, Nothing]),
            (Effect::Sandboxed, [Person, Nothing, Nothing, Nothing]),
            (Effect::Escalated, [Person, Person, Review, Nothing]),
            (Effect::Unsandboxed, [Person, Person, Person, Nothing]),
            (Effect::AlwaysAsks, [Person; 4]),
            (Effect::Mcp { read_only: true }, [Person, Nothing, Nothing, Nothing]),
            (Effect::Mcp { read_only: false }, [Person, Person, Person, Nothing]),
        ] {
            let needed = [Manual, AutoEdit, Auto, FullAccess].map(|mode| needs(mode, &call(effect), |_| false));
            assert_eq!(needed, row, "{effect:?}");
        }
    }

    #[test]
    fn plan_mode_lets_only_looking_through_whatever_was_granted() {
        let needed = |effect, only_looks| needs(ApprovalMode::Plan, &Call { only_looks, ..call(effect) }, |_| true);
        assert_eq!([Effect::Read, Effect::Mcp { read_only: true }].map(|effect| needed(effect, false)), [Nothing; 2]);
        assert_eq!(
            [needed(Effect::Sandboxed, true), needed(Effect::AlwaysAsks, true)],
            [Needs::ReadOnly, Needs::OtherMode]
        );
        for effect in [Effect::Edit, Effect::Sandboxed, Effect::AllowedByRule, Effect::Mcp { read_only: false }] {
            assert_eq!(needed(effect, false), Needs::OtherMode, "{effect:?}");
        }
    }

    #[test]
    fn a_grant_reaches_no_further_than_the_call_that_it_was_given_for() {
        let effects = [Effect::Edit, Effect::Sandboxed, Effect::Escalated, Effect::AlwaysAsks];
        let covered = effects.map(|given| {
            let granted = grant(&call(given));
            effects.map(|effect| needs(Manual, &call(effect), |name| granted.as_deref() == Some(name)) == Nothing)
        });
        let (yes, no) = (true, false);
        assert_eq!(covered, [[yes, no, no, no], [yes, yes, no, no], [yes, yes, yes, no], [no; 4]]);
    }
}
