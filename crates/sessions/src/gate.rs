//! Which tool calls ask a person.

use jucode_engine::{Abilities, Effect};
use jucode_protocol::{ApprovalMode, Error, Result};

/// Whether a call needs approval. `granted` says that a person has allowed its tool for the session.
pub(crate) fn asks(mode: ApprovalMode, effect: Effect, granted: bool) -> bool {
    let runs = match effect {
        Effect::Read => true,
        Effect::Edit => matches!(mode, ApprovalMode::AutoEdit | ApprovalMode::Auto | ApprovalMode::FullAccess),
        Effect::Unsandboxed => mode == ApprovalMode::FullAccess,
    };
    !runs && !granted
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
