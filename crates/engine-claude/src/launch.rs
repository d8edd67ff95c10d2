//! The command line of one process.

use std::path::{Path, PathBuf};

use jucode_engine::{
    Handover, Setup,
    child::{Executable, Invocation, LENT_SERVER, Terms, variable},
};
use jucode_protocol::{ApprovalMode, Error, Result, SessionId, SessionOptions};
use jucode_store::random_hex;
use serde_json::{Map, Value, json};

use crate::{
    archive::{self, Projects},
    confine::{Confined, confine},
    gateway,
    runs::Runs,
};

const STREAM_FLAGS: [&str; 6] = [
    "--print",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--permission-prompt-tool=stdio",
];
pub(crate) const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
const MODEL_NAME_BYTES: usize = 256;
const MODES: [(ApprovalMode, &str); 5] = [
    (ApprovalMode::Manual, "default"),
    (ApprovalMode::Plan, "plan"),
    (ApprovalMode::AutoEdit, "acceptEdits"),
    (ApprovalMode::Auto, "auto"),
    (ApprovalMode::FullAccess, "bypassPermissions"),
];

/// What a translator must know of how its process was started.
pub(crate) struct Start {
    pub(crate) conversation: SessionId,
    /// Where Claude Code keeps the conversation's files.
    pub(crate) folder: PathBuf,
    pub(crate) options: SessionOptions,
    pub(crate) title: Option<String>,
    /// Whether this process can go into full access.
    pub(crate) may_bypass: bool,
    /// Whether its model is served from this computer.
    pub(crate) is_local: bool,
    /// Those that earlier processes saved.
    pub(crate) runs: Runs,
    /// A random UUID, from which those of the prompts are counted.
    pub(crate) seed: String,
}

pub(crate) fn executable() -> Executable {
    let install = "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or name it in CLAUDE_BIN.";
    Executable { name: "claude".to_owned(), variable: Some("CLAUDE_BIN"), install }
}

/// Every value is joined to its flag by `=`, so that none can be taken for a flag.
pub(crate) fn prepare(setup: &Setup, terms: &Terms) -> Result<(Invocation, Start)> {
    let projects = Projects::of(&setup.home, &setup.cwd, &setup.options.program);
    let known = setup.engine_session.as_ref().or(setup.session.as_ref());
    let mut args: Vec<String> = STREAM_FLAGS.map(str::to_owned).into();
    let (conversation, folder) = conversation(known, &setup.cwd, &setup.options, &projects, &mut args)?;
    let is_confined = terms.limits.is_some();
    let confined = terms.limits.as_ref().map(|limits| confine(setup, limits)).transpose()?;
    let Confined { flags, mut settings, mut env } = confined.unwrap_or_default();
    settings.extend(gateway::settings(terms.pass.as_deref()));
    args.extend(option_flags(&setup.options, is_confined, settings)?.into_iter().chain(flags));
    args.extend((!terms.tools.list().is_empty()).then(|| format!("--allowedTools=mcp__{LENT_SERVER}")));
    args.extend(setup.extra_dirs.iter().map(|directory| add_dir(directory)));

    // Claude Code refuses to start as root with this flag. Root learns of that when it asks for full access.
    let is_root = rustix::process::getuid().is_root();
    args.extend((!is_root && !is_confined).then(|| "--allow-dangerously-skip-permissions".to_owned()));

    let taken_over = env.iter().find(|(name, _)| name == BASE_URL).map(|(_, url)| url.into());
    let base_url = taken_over.or_else(|| variable(&setup.options.program, BASE_URL));
    // An agent's mode changes with its settings, and nobody is there to reopen its session.
    let may_be_auto = is_confined || setup.options.approval_mode == Some(ApprovalMode::Auto);
    env.extend(entry_point(may_be_auto, base_url.is_some() || terms.pass.is_some()));
    let start = Start {
        runs: archive::saved_runs(&folder.join(conversation.as_str())),
        conversation,
        folder,
        options: setup.options.clone(),
        title: setup.title.clone(),
        may_bypass: !is_root || is_confined || setup.options.approval_mode == Some(ApprovalMode::FullAccess),
        is_local: base_url
            .and_then(|url| url.to_str()?.parse().ok())
            .is_some_and(|url| jucode_config::is_loopback(&url)),
        seed: random_uuid(),
    };
    Ok((Invocation { executable: executable(), args, env }, start))
}

/// The command line of the terminal interface, and the conversation's id there.
pub(crate) fn tui(handover: &Handover) -> Result<(Invocation, SessionId)> {
    let Handover { home, engine_session, cwd, extra_dirs, options, pass } = handover;
    let (projects, mut args) = (Projects::of(home, cwd, &options.program), Vec::new());
    let (conversation, _) = conversation(Some(engine_session), cwd, options, &projects, &mut args)?;
    args.extend(option_flags(options, false, gateway::settings(pass.as_deref()))?);
    args.extend(extra_dirs.iter().map(|directory| add_dir(directory)));
    Ok((Invocation { executable: executable(), args, env: Vec::new() }, conversation))
}

fn add_dir(directory: &Path) -> String {
    format!("--add-dir={}", directory.display())
}

/// `claude --resume` lists only conversations with an entry point of their own. But with one, auto mode refuses the
/// calls that another endpoint can't check, where it would otherwise ask.
fn entry_point(may_be_auto: bool, has_other_endpoint: bool) -> Option<(String, String)> {
    let must_ask = may_be_auto && has_other_endpoint;
    (!must_ask).then(|| ("CLAUDE_CODE_ENTRYPOINT".to_owned(), "jucode".to_owned()))
}

/// Resumes the conversation if it was ever saved, and begins it otherwise. Returns its id and its folder.
fn conversation(
    known: Option<&SessionId>,
    cwd: &Path,
    options: &SessionOptions,
    projects: &Projects,
    args: &mut Vec<String>,
) -> Result<(SessionId, PathBuf)> {
    let known = known.filter(|id| is_uuid(id.as_str()));
    let folder = known.and_then(|id| projects.holding(id, cwd));
    if let (Some(id), Some(folder)) = (known, &folder)
        && archive::can_resume(&archive::file(folder, id))
    {
        args.push(format!("--resume={id}"));
        args.extend(options.resume_at.iter().map(|uuid| format!("--resume-session-at={uuid}")));
        return Ok((id.clone(), folder.clone()));
    }
    if options.resume_at.is_some() {
        return Err(Error::bad_request("`resume_at` needs a conversation that Claude Code has saved"));
    }
    // A file with no message in it can't be resumed, and yet its id is taken.
    let id = known.filter(|_| folder.is_none()).cloned().map_or_else(|| random_uuid().parse(), Ok)?;
    args.push(format!("--session-id={id}"));
    Ok((id, projects.folder(cwd)))
}

fn option_flags(options: &SessionOptions, is_confined: bool, mut settings: Map<String, Value>) -> Result<Vec<String>> {
    if options.resume_at.as_deref().is_some_and(|uuid| !is_uuid(uuid)) {
        return Err(Error::bad_request("`resume_at` must be the `uuid` of a reply"));
    }
    let mut flags =
        vec![format!("--permission-mode={}", mode_name(options.approval_mode.unwrap_or_default(), is_confined))];
    if let Some(model) = &options.model {
        flags.push(format!("--model={}", checked_model(model)?));
    }
    if let Some(effort) = &options.effort {
        flags.push(format!("--effort={}", checked_effort(effort)?));
    }
    let switches = [("ultracode", options.ultracode), ("fastMode", options.fast)];
    settings.extend(switches.into_iter().filter_map(|(name, on)| Some((name.to_owned(), json!(on?)))));
    flags.extend((!settings.is_empty()).then(|| format!("--settings={}", json!(settings))));
    Ok(flags)
}

pub(crate) fn checked_model(name: &str) -> Result<&str> {
    let plain =
        name.len() <= MODEL_NAME_BYTES && !name.starts_with('-') && name.bytes().all(|it| it.is_ascii_graphic());
    plain.then_some(name).ok_or_else(|| Error::bad_request("a model's name is one word that does not start with `-`"))
}

/// Claude Code takes any other effort without a word, and does nothing.
pub(crate) fn checked_effort(effort: &str) -> Result<&str> {
    let unknown = || Error::bad_request(format!("`{effort:.40}` is no effort: use one of {}", EFFORTS.join(", ")));
    EFFORTS.contains(&effort).then_some(effort).ok_or_else(unknown)
}

/// An agent's full access keeps its limits, so Claude Code goes on asking, and the session answers.
pub(crate) fn mode_name(mode: ApprovalMode, is_confined: bool) -> &'static str {
    let mode = if is_confined && mode == ApprovalMode::FullAccess { ApprovalMode::Manual } else { mode };
    MODES.iter().find(|(known, _)| *known == mode).map_or("default", |(_, name)| name)
}

pub(crate) fn mode_named(name: &str) -> Option<ApprovalMode> {
    MODES.iter().find(|(_, known)| *known == name).map(|(mode, _)| *mode)
}

pub(crate) fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn random_uuid() -> String {
    let hex = random_hex(15);
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..])
}
