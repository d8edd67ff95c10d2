//! The command line of Codex's own terminal interface.

use jucode_engine::{Handover, child::Invocation};
use jucode_protocol::{ApprovalMode, SessionId};
use serde_json::json;

use crate::{archive, executable};

/// Also names the thread, unless it was never saved: Codex then begins one under an id of its own choice.
pub(crate) fn invocation(handover: &Handover) -> (Invocation, Option<SessionId>) {
    let Handover { home, engine_session, options, extra_dirs, .. } = handover;
    let saved = archive::rollout_of(home, &options.program, engine_session).map(|_| engine_session.clone());
    let mut args: Vec<_> = saved.iter().flat_map(|thread| ["resume".to_owned(), thread.to_string()]).collect();
    // The shared background server would keep the thread for a minute after the exit.
    args.push("--no-daemon".to_owned());
    let mode = options.approval_mode.unwrap_or_default();
    args.extend(mode_flags(mode).iter().map(|&flag| flag.to_owned()));
    // Codex refuses them with any other sandbox.
    if matches!(mode, ApprovalMode::AutoEdit | ApprovalMode::Auto) {
        args.extend(extra_dirs.iter().map(|directory| format!("--add-dir={}", directory.display())));
    }
    let chosen = |choice: &Option<String>| choice.clone().filter(|name| !name.is_empty());
    args.extend(chosen(&options.model).map(|model| format!("--model={model}")));
    args.extend(chosen(&options.effort).map(|effort| format!("--config=model_reasoning_effort={}", json!(effort))));
    (Invocation { executable: executable(), args, env: Vec::new() }, saved)
}

fn mode_flags(mode: ApprovalMode) -> &'static [&'static str] {
    match mode {
        ApprovalMode::Manual => &["--sandbox=read-only", "--ask-for-approval=on-request"],
        ApprovalMode::Plan => &["--sandbox=read-only", "--ask-for-approval=never"],
        ApprovalMode::AutoEdit => &["--sandbox=workspace-write", "--ask-for-approval=on-request"],
        ApprovalMode::Auto => &["--approve-for-me"],
        ApprovalMode::FullAccess => &["--dangerously-bypass-approvals-and-sandbox"],
    }
}
