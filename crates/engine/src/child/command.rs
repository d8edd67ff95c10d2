//! The command that starts an engine's process, with its environment.

use std::{ffi::OsString, io, path::Path, process::Stdio};

use jucode_protocol::{Error, ProgramOptions, Result};
use tokio::process::Command;

use super::{Invocation, Program, Terms, Translator, locate};
use crate::{Handover, Pass, Setup, TuiCommand};

/// A variable with one of these in its name is kept out of journals, logs and errors.
const SECRET_WORDS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASSWORD"];

/// Blocks.
pub(super) fn prepare(program: &dyn Program, setup: &Setup, terms: &Terms) -> Result<(Command, Box<dyn Translator>)> {
    let options = &setup.options.program;
    check_environment(options)?;
    remember_secrets(options);
    let (invocation, translator) = program.launch(setup, terms)?;
    let found = invocation.executable.find(&setup.home, &setup.cwd, options)?;
    let mut command = Command::new(&found);
    command.args(invocation.args).current_dir(&setup.cwd);
    command.envs(environment(invocation.env, &found, &setup.cwd, options, terms.pass.as_deref()));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok((command, translator))
}

/// Blocks.
pub(super) fn tui(program: &dyn Program, handover: &Handover) -> Result<TuiCommand> {
    let Handover { home, cwd, options, .. } = handover;
    let (Invocation { executable, args, env }, conversation) = program.tui(handover)?;
    let found = executable.find(home, cwd, &options.program)?;
    Ok(TuiCommand {
        env: environment(env, &found, cwd, &options.program, handover.pass.as_deref()),
        program: found,
        args,
        conversation,
    })
}

/// What a process gets beyond the daemon's environment. A later entry wins.
fn environment(
    own: Vec<(String, String)>,
    found: &Path,
    cwd: &Path,
    options: &ProgramOptions,
    pass: Option<&Pass>,
) -> Vec<(OsString, OsString)> {
    let named = own.into_iter().chain(options.env.clone().into_iter().flatten());
    let mut env = vec![("PWD".into(), cwd.into())];
    env.extend(named.map(|(name, value)| (name.into(), value.into())));
    env.extend(locate::path_for(found, options).map(|path| ("PATH".into(), path)));
    env.extend(pass.into_iter().flat_map(|pass| unproxied(&pass.host(), options)));
    env
}

/// Adds a host to those that are reached without the user's HTTP proxy.
fn unproxied(host: &str, options: &ProgramOptions) -> [(OsString, OsString); 2] {
    let names = ["no_proxy", "NO_PROXY"];
    let hosts = match names.iter().find_map(|name| locate::variable(options, name)) {
        Some(all) if all == "*" => all,
        Some(others) => format!("{},{host}", others.display()).into(),
        None => host.into(),
    };
    names.map(|name| (name.into(), hosts.clone()))
}

fn check_environment(options: &ProgramOptions) -> Result<()> {
    for (name, value) in options.env.iter().flatten() {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && name.starts_with(|first: char| !first.is_ascii_digit());
        let fault = if !is_plain {
            "a name is letters, digits and `_`, and does not start with a digit"
        } else if name.starts_with("LD_") || name.starts_with("DYLD_") {
            "it would change which libraries are loaded"
        } else if value.contains('\0') {
            "its value has a NUL character"
        } else {
            continue;
        };
        // What follows an `=` is most likely a key that was put in the wrong place.
        let shown = name.split_inclusive('=').next().unwrap_or_default();
        return Err(Error::bad_request(format!("`env` can't set `{shown}`: {fault}")));
    }
    Ok(())
}

/// Whether a variable's name says that it holds a key.
pub fn is_secret(name: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.to_uppercase().split('_').any(|part| part.ends_with(word)))
}

fn remember_secrets(options: &ProgramOptions) {
    let secrets = options.env.iter().flatten().filter(|(name, _)| is_secret(name));
    secrets.for_each(|(_, value)| jucode_config::remember_secret(value));
}

/// Says why spawning failed. Blocks.
pub(super) fn unstartable(name: &str, error: &io::Error) -> Error {
    // The file itself was just found.
    let cause = if error.kind() == io::ErrorKind::NotFound { missing_interpreter(name) } else { error.to_string() };
    Error::unavailable(format!("can't start {name}: {cause}"))
}

fn missing_interpreter(script: &str) -> String {
    let mut start = [0; 256];
    let read = std::fs::File::open(script).and_then(|mut file| io::Read::read(&mut file, &mut start)).unwrap_or(0);
    match String::from_utf8_lossy(&start[..read]).strip_prefix("#!").and_then(|rest| rest.lines().next()) {
        Some(interpreter) => format!("its interpreter, {}, is missing", interpreter.trim()),
        None => "its loader or the working directory is missing".to_owned(),
    }
}
