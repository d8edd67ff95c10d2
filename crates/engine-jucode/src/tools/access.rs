//! Where a path really leads, and whether a file tool may go there. All of it blocks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jucode_config::SecretPaths;
use jucode_engine::Effect;
use jucode_protocol::SandboxMode;
use jucode_sandbox::Access as Right;
use jucode_store::resolve;

use crate::limits::Limits;

/// The places that matter to one session, as they stand at the moment of one call.
pub(super) struct Access {
    limits: Arc<Limits>,
    workspace: PathBuf,
    secrets: SecretPaths,
    artifacts: Option<PathBuf>,
}

/// A path without symlinks or `..` that a tool may touch.
pub(super) struct Allowed {
    pub(super) real: PathBuf,
    /// Relative to the workspace when it lies inside.
    pub(super) shown: String,
}

impl Access {
    pub(super) fn new(limits: &Arc<Limits>) -> Self {
        let site = &limits.site;
        Self {
            limits: limits.clone(),
            workspace: resolve(&site.cwd).unwrap_or_else(|| site.cwd.clone()),
            secrets: site.home.secret_paths(),
            artifacts: site.artifacts.as_deref().and_then(resolve),
        }
    }

    pub(super) fn for_reading(&self, path: &str) -> Result<Allowed, String> {
        self.allow(path, |real| self.may_read(real))
    }

    /// A write obeys the commands' policy, whether or not a sandbox can run here.
    pub(super) fn for_writing(&self, path: &str) -> Result<(Allowed, Effect), String> {
        self.limits.check_not_held()?;
        let (file, confinement) = (self.allow(path, |real| !self.secrets.covers(real))?, self.limits.current());
        let effect = match (self.limits.site.policy(&confinement).access(&file.real), confinement.sandbox) {
            (Right::Workspace, _) => Effect::Edit,
            (_, SandboxMode::FullAccess) => Effect::Unsandboxed,
            (Right::Scratch, _) => Effect::Sandboxed,
            (Right::ReadOnly | Right::Hidden, mode) => {
                return Err(format!(
                    "{} is not writable in the {} sandbox. If the task needs it, use `bash` with `escalate: true` and \
                     a `justification`.",
                    file.shown,
                    mode.as_str()
                ));
            }
        };
        Ok((file, effect))
    }

    pub(super) fn may_read(&self, real: &Path) -> bool {
        !self.secrets.covers(real) || self.artifacts.as_ref().is_some_and(|own| real.starts_with(own))
    }

    pub(super) fn show(&self, real: &Path) -> String {
        match real.strip_prefix(&self.workspace) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.display().to_string(),
            Err(_) => real.display().to_string(),
        }
    }

    fn allow(&self, path: &str, permitted: impl Fn(&Path) -> bool) -> Result<Allowed, String> {
        if path.is_empty() || path.contains('\0') {
            return Err("`path` must name a file: it is empty or has a NUL character.".to_owned());
        }
        let given = self.workspace.join(self.limits.site.home.expand(path));
        let real = resolve(&given).ok_or_else(|| format!("{path} leads through a loop of symbolic links."))?;
        if !permitted(&real) {
            return Err(format!("{path} holds credentials or private state, which tools may not touch."));
        }
        Ok(Allowed { shown: self.show(&real), real })
    }
}
