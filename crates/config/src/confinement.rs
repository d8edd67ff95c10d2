//! The sandbox's settings in config.json.

use jucode_protocol::{CommandRule, Confinement, Directory, DirectoryMode, RuleAction, SandboxMode};

use crate::document::{Field, Table};
use crate::{Error, Home};

pub(crate) fn read(file: Table, home: &Home) -> Result<Confinement, Error> {
    let usual = Confinement::default();
    let directories = file.get("sandbox_directories", |list| list.list(|item| directory(item, home)))?;
    let own_rules = file.get("command_rules", |list| list.list(rule))?.unwrap_or_default();
    let mut command_rules = own_rules.clone();
    for rule in usual.command_rules {
        if !own_rules.iter().any(|own| displaces(own, &rule)) {
            command_rules.push(rule);
        }
    }
    Ok(Confinement {
        sandbox: file.get("sandbox", mode)?.unwrap_or(usual.sandbox),
        network: file.get("sandbox_network", Field::flag)?.unwrap_or(usual.network),
        directories: directories.unwrap_or_default(),
        command_rules,
    })
}

/// A user's rule takes the place of a usual one with its prefix. `git: ask` does that of `git commit: allow` too, which
/// would win as the longer prefix.
fn displaces(own: &CommandRule, usual: &CommandRule) -> bool {
    let [own_words, usual_words] = [own, usual].map(|rule| rule.prefix.split_whitespace().collect::<Vec<_>>());
    own_words == usual_words || (own.action != RuleAction::Allow && usual_words.starts_with(&own_words))
}

fn mode(field: Field) -> Result<SandboxMode, Error> {
    let name = field.word()?.replace(['_', ' '], "-");
    let mode = SandboxMode::ALL.into_iter().find(|mode| mode.as_str() == name);
    mode.ok_or_else(|| field.invalid("must be read-only, workspace-write or full-access"))
}

fn directory(item: Field, home: &Home) -> Result<Directory, Error> {
    let row = item.table()?;
    let path = row.get("path", Field::text)?.map(|path| home.expand(&path).display().to_string());
    let path = path.filter(|path| path.starts_with('/') && !path.contains('\0'));
    let path = path.ok_or_else(|| item.invalid("needs an absolute `path` in each entry"))?;
    match row.get("mode", Field::word)?.as_deref() {
        Some("ro") => Ok(Directory { path, mode: DirectoryMode::Ro }),
        Some("rw") => Ok(Directory { path, mode: DirectoryMode::Rw }),
        _ => Err(item.invalid("needs a `mode` of ro or rw in each entry")),
    }
}

fn rule(item: Field) -> Result<CommandRule, Error> {
    let row = item.table()?;
    let prefix = row.get("prefix", Field::text)?.ok_or_else(|| item.invalid("needs a `prefix` in each entry"))?;
    let action = match row.get("action", Field::word)?.as_deref() {
        Some("allow") => RuleAction::Allow,
        Some("ask") => RuleAction::Ask,
        Some("forbid") => RuleAction::Forbid,
        _ => return Err(item.invalid("needs an `action` of allow, ask or forbid in each entry")),
    };
    Ok(CommandRule { prefix, action })
}
