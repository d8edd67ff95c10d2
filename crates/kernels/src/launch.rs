//! Makes a kernel's process, inside the sandbox or outside it.

use std::process::{Command, Stdio};
use std::{env, io};

use jucode_protocol::Confinement;
use jucode_sandbox::{Lease, Policy, Sandbox, Site};

use crate::Spec;
use crate::folder::Folder;

/// Which kernel to start, and where.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The installed kernel.
    pub spec: Spec,
    /// Where the session works.
    pub site: Site,
    /// Without one, the kernel can do all that its user can.
    pub sandbox: Option<(Sandbox, Confinement)>,
    /// The variables that hold keys, which a cell must not see.
    pub hidden_variables: Vec<String>,
}

/// What a kernel needs on disk while it runs.
pub(crate) struct Ground {
    pub(crate) folder: Folder,
    _lease: Lease,
}

impl Launch {
    /// Blocks.
    pub(crate) fn prepare(&self, key: &str) -> io::Result<(Command, Ground)> {
        let Self { spec, site, .. } = self;
        site.cwd.metadata().map_err(|error| io::Error::other(format!("{}: {error}", site.cwd.display())))?;
        let folder = Folder::create(&site.home, key)?;
        let (mut command, lease) = match &self.sandbox {
            None => (Command::new(spec.program()), Lease::default()),
            Some((sandbox, confinement)) => {
                let policy = site.policy(confinement).with_scratch(folder.path());
                let (mut command, lease) = sandbox.wrap(&site.home, &policy, spec.program())?;
                self.redirect_writes(&mut command, &policy, &folder);
                (command, lease)
            }
        };
        command.current_dir(&site.cwd).env("PWD", &site.cwd).env("IPYTHONDIR", folder.path());
        // A service has no locale, and R then mangles all but ASCII.
        if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| env::var_os(name).is_none()) {
            command.env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        }
        spec.configure(&mut command, &folder.connection_file());
        self.hidden_variables.iter().for_each(|name| _ = command.env_remove(name));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        Ok((command, Ground { folder, _lease: lease }))
    }

    /// R does not start without a temporary folder, and matplotlib complains without a cache.
    fn redirect_writes(&self, command: &mut Command, policy: &Policy, folder: &Folder) {
        let places = [("TMPDIR", env::temp_dir()), ("MPLCONFIGDIR", self.site.home.user().join(".cache/matplotlib"))];
        for (name, usual) in places {
            let usable = jucode_store::resolve(&usual).filter(|real| policy.access(real).is_writable());
            command.env(name, usable.as_deref().unwrap_or(folder.path()));
        }
    }
}
