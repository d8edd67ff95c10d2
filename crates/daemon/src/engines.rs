//! The engines that the daemon hosts, and what it tells their sessions.

use std::path::PathBuf;

use jucode_engine::{
    BoxFuture, Engine,
    child::{ChildEngine, Pool},
};
use jucode_engine_acp::Acp;
use jucode_engine_claude::ClaudeCode;
use jucode_engine_codex::Codex;
use jucode_engine_jucode::BuiltIn;
use jucode_sessions::{News, SessionPolicy};
use jucode_workspace::Workspace;

use crate::push::{Notice, Notifier};

pub(crate) fn all() -> Vec<Box<dyn Engine>> {
    let pool = Pool::default();
    vec![
        Box::new(BuiltIn),
        Box::new(ChildEngine::new(ClaudeCode, &pool)),
        Box::new(ChildEngine::new(Codex, &pool)),
        Box::new(ChildEngine::new(Acp, &pool)),
    ]
}

/// Lets a session work in all of its project's directories.
pub(crate) struct Projects(pub(crate) Workspace, pub(crate) Notifier);

impl SessionPolicy for Projects {
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>> {
        let workspace = self.0.clone();
        Box::pin(async move { workspace.extra_dirs(&cwd).await })
    }

    fn hear(&self, news: News) {
        Notice::of(&news).into_iter().for_each(|notice| self.1.notify(notice));
    }
}
