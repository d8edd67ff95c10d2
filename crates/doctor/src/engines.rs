//! Whether Claude Code and Codex are installed, run and are signed in.

use std::path::Path;

use jucode_process::Scope;
use jucode_protocol::{EngineInfo, Finding, Health};
use serde_json::Value;

use crate::{
    from_advice,
    probe::{Answer, ask, last_line},
};

/// An engine that has a login of its own.
struct Program {
    engine: &'static str,
    /// The arguments that ask for its login, which it answers from its own files.
    question: &'static [&'static str],
    /// `None` for an answer that can't be understood.
    is_signed_in: fn(&Answer) -> Option<bool>,
    sign_in: &'static str,
}

const CLAUDE: Program = Program {
    engine: "claude",
    question: &["auth", "status"],
    is_signed_in: |answer| serde_json::from_str::<Value>(&answer.out).ok()?["loggedIn"].as_bool(),
    sign_in: "Run `claude auth login` as the user that runs the daemon.",
};

const CODEX: Program = Program {
    engine: "codex",
    question: &["login", "status"],
    is_signed_in: |answer| (answer.succeeded || answer.err.contains("Not logged in")).then_some(answer.succeeded),
    sign_in: "Run `codex login` as the user that runs the daemon, unless its config.toml names another provider.",
};

pub(crate) async fn check(engines: &[EngineInfo], scope: &Scope) -> Vec<Finding> {
    let (claude, codex) = tokio::join!(CLAUDE.check(engines, scope), CODEX.check(engines, scope));
    claude.into_iter().chain(codex).collect()
}

impl Program {
    async fn check(&self, engines: &[EngineInfo], scope: &Scope) -> Option<Finding> {
        let EngineInfo { ready, detail, .. } = engines.iter().find(|row| row.engine == self.engine)?;
        Some(match ready {
            true => self.try_out(Path::new(detail), scope).await,
            false => from_advice(self.engine, Health::Off, detail, ". "),
        })
    }

    async fn try_out(&self, program: &Path, scope: &Scope) -> Finding {
        let broken = |cause: &str| {
            let fix = "Install it again, or put its interpreter on the daemon's PATH.";
            Finding::new(self.engine, Health::Failed, format!("{} does not run: {cause}", program.display()), fix)
        };
        let found = match ask(scope, program, &["--version"]).await {
            Ok(answer) if answer.succeeded => format!("{} at {}", last_line(&answer.out), program.display()),
            Ok(answer) => return broken(last_line(&answer.err)),
            Err(cause) => return broken(&cause),
        };
        // Its answer is never shown: it names the account, or a part of the key.
        match ask(scope, program, self.question).await.ok().as_ref().and_then(self.is_signed_in) {
            Some(true) => Finding::ok(self.engine, format!("{found}, signed in")),
            Some(false) => Finding::new(self.engine, Health::Warning, format!("{found}, not signed in"), self.sign_in),
            None => {
                let fix = format!("See what `{} {}` says, or update it.", self.engine, self.question.join(" "));
                Finding::new(self.engine, Health::Warning, format!("{found}; its login can't be told"), fix)
            }
        }
    }
}
