//! An agent's limits, as Codex's flags.
//!
//! Under the approval policy `untrusted` Codex asks about every command, which is where command rules apply. But it
//! does not say whether the command is to leave the sandbox, so none may: Codex widens no profile that denies the
//! root. The profile therefore denies the root and opens each folder in it. The way out is [`crate::guard`]'s tool.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use jucode_engine::{Setup, child::Limits};
use jucode_protocol::{CommandRule, Error, Result, RuleAction};
use jucode_store::random_hex;
use serde_json::json;

use crate::archive::codex_home;

/// Each would run something outside the sandbox, widen it, or start turns past the agent's brakes.
const OVERRIDES: [&str; 8] = [
    "features.exec_permission_approvals=false",
    "features.goals=false",
    "features.hooks=false",
    "features.request_permissions_tool=false",
    "features.use_legacy_landlock=false",
    "notify=[]",
    "default_permissions=\":read-only\"",
    "shell_environment_policy.ignore_default_excludes=false",
];
/// Codex keeps them read-only in each writable folder, unless the profile names them.
const GUARDED_NAMES: [&str; 4] = [".agents", ".aws", ".codex", ".git"];
/// The sandbox has its own.
const NOT_SHARED: [&str; 2] = ["/dev", "/proc"];

/// How an agent's turns run.
#[derive(Clone)]
pub(crate) struct Confined {
    /// The name of the permission profile; none if there is no sandbox.
    pub(crate) profile: Option<String>,
    pub(crate) rules: Vec<CommandRule>,
    /// A start gate stands, so there is no way out of the sandbox.
    pub(crate) held: bool,
}

pub(crate) fn confine(setup: &Setup, limits: &Limits, args: &mut Vec<String>) -> Result<Confined> {
    let rules = limits.confinement.command_rules.clone();
    check_own_rules(setup, &rules)?;
    // A profile of the same name in any config.toml would be merged with ours.
    let profile = limits.has_sandbox().then(|| format!("jucode-{}", random_hex(8)));
    let offline = (!limits.confinement.network).then(|| "web_search=\"disabled\"".to_owned());
    let defined = profile.as_ref().map(|name| format!("permissions.{name}={}", definition(limits)));
    let overrides = OVERRIDES.map(str::to_owned).into_iter().chain(offline).chain(defined);
    args.extend(overrides.map(|setting| format!("--config={setting}")));
    Ok(Confined { profile, rules, held: limits.held })
}

/// An inline table of TOML, whose strings are written as JSON's are.
fn definition(limits: &Limits) -> String {
    let is_shared = |path: &PathBuf| !path.is_symlink() && !NOT_SHARED.iter().any(|own| path == Path::new(own));
    let top: Vec<_> = entries(Path::new("/")).filter(is_shared).collect();
    let mut places = BTreeMap::from([(Path::new(":root"), "deny"), (Path::new(":minimal"), "read")]);
    places.extend(top.iter().map(|path| (path.as_path(), "read")));
    // Or Codex would put stand-ins there, which come and go under the feet of every other sandbox.
    let unguarded: Vec<_> = limits.scratch().flat_map(|folder| GUARDED_NAMES.map(|name| folder.join(name))).collect();
    places.extend(unguarded.iter().filter(|path| !path.is_symlink()).map(|path| (path.as_path(), "write")));
    let (policy, read_only) = (&limits.policy, limits.read_only.iter().map(PathBuf::as_path).collect());
    for (paths, access) in [(policy.writable(), "write"), (read_only, "read"), (policy.unreadable(), "deny")] {
        places.extend(paths.into_iter().filter(|path| path.parent().is_some()).map(|path| (path, access)));
    }
    // Codex fails to hide what is missing below a writable folder. Keeping it from being made is enough.
    for secret in &limits.missing_secrets {
        match secret.ancestors().skip(1).position(|folder| policy.access(folder).is_writable()) {
            Some(0) => places.insert(secret, "read"),
            Some(_) => places.remove(secret.as_path()),
            None => None,
        };
    }
    let entry = |(path, access): (&&Path, &&str)| format!("{}=\"{access}\"", json!(path.to_string_lossy()));
    let filesystem = places.iter().map(entry).collect::<Vec<_>>().join(",");
    format!("{{filesystem={{{filesystem}}},network={{enabled={}}}}}", limits.confinement.network)
}

/// What one of Codex's own rules allows stays in the sandbox, but runs without the question that our rules need.
fn check_own_rules(setup: &Setup, rules: &[CommandRule]) -> Result<()> {
    let projects = setup.cwd.ancestors().map(|folder| folder.join(".codex"));
    let layers = [codex_home(&setup.home, &setup.options.program), "/etc/codex".into()].into_iter().chain(projects);
    let files = layers.flat_map(|layer| entries(&layer.join("rules")));
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "rules")) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        let allowed = allowed_patterns(&text);
        let is_undone = |rule: &&CommandRule| allowed.iter().any(|pattern| overlap(pattern, &rule.prefix));
        if let Some(rule) = rules.iter().filter(|rule| rule.action != RuleAction::Allow).find(is_undone) {
            return Err(Error::conflict(format!(
                "Codex can't enforce the agent's rule on `{}`, since {} allows that command: remove one of the two",
                rule.prefix,
                file.display()
            )));
        }
    }
    Ok(())
}

/// For each rule that allows, the choices for each of its words. A pattern that can't be read has no words.
fn allowed_patterns(text: &str) -> Vec<Vec<Vec<String>>> {
    let allows = |rule: &&str| !["prompt", "forbidden"].iter().any(|it| rule.contains(&format!("decision=\"{it}\"")));
    let words = |rule: &str| {
        let pattern = rule.split_once("pattern=")?.1.replace(",]", "]");
        serde_json::Deserializer::from_str(&pattern).into_iter::<Vec<serde_json::Value>>().next()?.ok()
    };
    let choices = |word: serde_json::Value| {
        let all = word.as_array().map_or(std::slice::from_ref(&word), Vec::as_slice);
        all.iter().filter_map(|choice| choice.as_str().map(str::to_owned)).collect()
    };
    // Codex writes each rule as one line of JSON values, whose strings may hold any quote.
    let written = |line: &str| {
        let pattern = line.strip_prefix("prefix_rule(pattern=")?.strip_suffix(", decision=\"allow\")")?;
        serde_json::from_str::<Vec<serde_json::Value>>(pattern).ok()
    };
    let (own, by_hand): (Vec<_>, Vec<_>) = text.lines().partition(|line| written(line).is_some());
    let by_hand = by_hand.into_iter().filter(|line| !line.trim_start().starts_with('#'));
    let by_hand = by_hand.flat_map(str::split_whitespace).collect::<String>().replace('\'', "\"");
    let by_hand = by_hand.split("prefix_rule(").skip(1).filter(allows).map(|rule| words(rule).unwrap_or_default());
    own.into_iter().filter_map(written).chain(by_hand).map(|words| words.into_iter().map(choices).collect()).collect()
}

/// Whether some command starts with both.
fn overlap(pattern: &[Vec<String>], prefix: &str) -> bool {
    pattern.iter().zip(prefix.split_whitespace()).all(|(choices, word)| choices.iter().any(|choice| choice == word))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rule_that_may_allow_the_command_stands_in_the_way() {
        let undoes = |text| allowed_patterns(text).iter().any(|pattern| overlap(pattern, "git push"));
        assert!(undoes(r#"prefix_rule(pattern=["git"], decision="allow")"#));
        assert!(undoes("prefix_rule(\n  pattern = ['git', ['pull', 'push'], 'origin',],\n)"));
        assert!(undoes("prefix_rule(pattern = WORDS)"));
        assert!(!undoes(r#"prefix_rule(pattern=["bash", "-lc", "echo 'a'"], decision="allow")"#));
        assert!(!undoes(r#"prefix_rule(pattern=["git", "status"], decision="allow")"#));
        assert!(!undoes(r#"prefix_rule(pattern = ["git"], decision = "prompt")"#));
        assert!(!undoes(r#"# prefix_rule(pattern=["git"])"#));
    }
}
