//! The sandbox that a cell runs in.

use jucode_engine::Effect;
use jucode_protocol::{Confinement, Error, Language, Result, SandboxMode};
use jucode_sandbox::{Ruling, Sandbox, Site, judge};

/// What a cell runs under.
#[derive(Debug, Clone)]
pub struct Terms {
    /// The session's settings at this moment.
    pub confinement: Confinement,
    /// Where no sandbox can run, the cell is refused rather than run without one.
    pub is_strict: bool,
}

/// Gives the terms of this moment. A job asks when its turn comes, since they may change while it waits.
pub type CurrentTerms = Box<dyn Fn() -> Terms + Send + Sync>;

impl Terms {
    /// What an agent's cell amounts to, which is what starting its interpreter from a shell would (blocking).
    pub fn effect(&self, language: Language, site: &Site) -> Result<Effect> {
        let interpreters = if language == Language::Python { "python; python3" } else { "R; Rscript" };
        match (judge(&self.confinement.command_rules, interpreters), self.sandbox(site)?) {
            (Ruling::Forbid(prefix), _) => {
                Err(Error::forbidden(format!("the user's rules forbid `{prefix}`, so nothing ran")))
            }
            (Ruling::Ask, _) => Ok(Effect::AlwaysAsks),
            (_, Some(_)) => Ok(Effect::Sandboxed),
            (_, None) => Ok(Effect::Escalated),
        }
    }

    /// Blocks.
    pub(crate) fn sandbox(&self, site: &Site) -> Result<Option<Sandbox>> {
        if !self.wants_sandbox() {
            return Ok(None);
        }
        match Sandbox::find(|| site.policy(&self.confinement)) {
            Err(cause) if self.is_strict => {
                Err(Error::unavailable(format!("this session's cells need a sandbox, and none can run here: {cause}")))
            }
            found => Ok(found.ok()),
        }
    }

    pub(crate) fn wants_sandbox(&self) -> bool {
        self.confinement.sandbox != SandboxMode::FullAccess
    }

    /// Whether a kernel that started under the other terms keeps to these.
    pub(crate) fn are_met_by(&self, other: &Self) -> bool {
        let (now, then) = (&self.confinement, &other.confinement);
        (now.sandbox, now.network, &now.directories) == (then.sandbox, then.network, &then.directories)
    }
}
