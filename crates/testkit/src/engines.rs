//! Finds the real engines, at the versions that the tests pin.

use std::env;
use std::path::{Path, PathBuf};

use crate::Daemon;

/// The folder that holds `claude`, `codex` and `opencode`.
pub fn real_engines() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/engines/node_modules/.bin");
    let missing = ["claude", "codex", "opencode"].into_iter().find(|name| !folder.join(name).exists());
    assert!(missing.is_none(), "{missing:?} is not installed: run scripts/test, which installs the engines");
    folder.canonicalize().unwrap()
}

impl Daemon {
    /// Puts the real engines first on the PATH. The test's own follows, which has the `node` that they need.
    pub fn find_real_engines(&mut self) -> &mut Self {
        let own = env::var_os("PATH").unwrap_or_default();
        assert!(
            env::split_paths(&own).any(|folder| folder.join("node").exists()),
            "the engines need `node` on the PATH"
        );
        self.env("PATH", env::join_paths([real_engines()].into_iter().chain(env::split_paths(&own))).unwrap())
    }
}
