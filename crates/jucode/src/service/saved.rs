//! `service.json`: what an install leaves for the next one, and the keys that a service file must not show.

use std::{collections::BTreeMap, env, fs, io, os::unix::process::CommandExt, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use jucode_config::{Config, Home};
use serde::{Deserialize, Serialize};

use super::definition::{URL_VARIABLES, may_hold_password};

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Saved {
    /// The daemon's flags.
    pub(super) flags: Vec<String>,
    environment: BTreeMap<String, String>,
}

impl Saved {
    pub(super) fn path(home: &Home) -> PathBuf {
        home.daemon().join("service.json")
    }

    pub(super) fn load(home: &Home) -> Result<Self> {
        let path = Self::path(home);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("can't read {}", path.display()))?,
        };
        // The parser's own words might quote a key.
        serde_json::from_slice(&bytes).map_err(|error| {
            let (path, line) = (path.display(), error.line());
            anyhow::anyhow!("{path} is damaged at line {line}: remove it, and run `jucode daemon install` again")
        })
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        jucode_store::create_private_dir(&home.daemon())?;
        Ok(jucode_store::write_atomic(&Self::path(home), &serde_json::to_vec_pretty(self)?)?)
    }

    /// Replaces the keys with this shell's. The URLs go along, so that no key is ever sent to another's host.
    pub(super) fn take_keys_of_shell(&mut self, config: &Config) -> Vec<String> {
        let secrets = secrets_of_shell(config);
        self.environment = secrets.clone();
        if !secrets.is_empty() {
            let hosts = URL_VARIABLES.iter().filter(|name| name.ends_with("_BASE_URL"));
            self.environment.extend(hosts.map(|&name| (name.to_owned(), env::var(name).unwrap_or_default())));
        }
        secrets.into_keys().collect()
    }

    /// The variables of this shell whose secrets the service would lack.
    pub(super) fn lacks(&self, home: &Home, config: &Config) -> Vec<String> {
        let as_service = Config::load_with(home, &|name| match self.environment.get(name) {
            None if URL_VARIABLES.contains(&name) => env::var(name).ok(),
            saved => saved.cloned(),
        });
        let in_use = as_service.ok().and_then(|config| config.model(None).api_key);
        let is_known = |name: &str, value: &str| {
            self.environment.get(name).is_some_and(|saved| saved == value)
                || in_use.as_ref().is_some_and(|key| key.expose() == value.trim())
        };
        secrets_of_shell(config)
            .into_iter()
            .filter(|(name, value)| !is_known(name, value))
            .map(|(name, _)| name)
            .collect()
    }
}

/// The key variables of this shell that a daemon with only the `given` ones would miss.
pub(crate) fn keys_only_in_shell(home: &Home, given: &[String]) -> Vec<String> {
    let Ok(config) = Config::load(home) else { return Vec::new() };
    let environment = secrets_of_shell(&config).into_iter();
    let environment = environment.filter(|(name, _)| given.contains(name) || URL_VARIABLES.contains(&name.as_str()));
    Saved { flags: Vec::new(), environment: environment.collect() }.lacks(home, &config)
}

fn secrets_of_shell(config: &Config) -> BTreeMap<String, String> {
    let set = |name: String| env::var(&name).ok().filter(|value| !value.trim().is_empty()).map(|value| (name, value));
    let urls = URL_VARIABLES.iter().filter_map(|&name| set(name.to_owned())).filter(|(_, url)| may_hold_password(url));
    config.key_variables().into_iter().filter_map(set).chain(urls).collect()
}

/// Starts this program over with the saved keys in its environment, unless it has them. An empty one is unset.
pub(crate) fn take_saved_keys(home: &Home) -> Result<()> {
    let saved = Saved::load(home)?.environment;
    if saved.iter().all(|(name, value)| env::var(name).unwrap_or_default() == *value) {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    again.arg0(env::args_os().next().unwrap_or_default()).args(env::args_os().skip(1));
    for (name, value) in &saved {
        let is_name = !name.is_empty() && !name.contains('=');
        anyhow::ensure!(is_name, "{} has a variable without a proper name", Saved::path(home).display());
        match value.is_empty() {
            true => again.env_remove(name),
            false => again.env(name, value),
        };
    }
    Err(again.exec()).context("can't start over with the saved keys")
}
