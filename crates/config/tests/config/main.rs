//! Settings, as read from files in a temporary home.

#![cfg(test)]

mod forms;
mod keys;
mod models;
mod save;
mod secrets;

use std::fs;

use jucode_config::{Config, Error, Home, ModelSettings};
use tempfile::TempDir;

struct Fixture {
    home: Home,
    _folder: TempDir,
}

impl Fixture {
    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { home: Home::at(folder.path().canonicalize().unwrap()), _folder: folder }
    }

    fn with_config(config: impl AsRef<[u8]>) -> Self {
        Self::empty().write("config.json", config)
    }

    fn write(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.home.root()).unwrap();
        fs::write(self.home.root().join(name), content).unwrap();
        self
    }

    fn load(&self, variables: &[(&str, &str)]) -> Result<Config, Error> {
        Config::load_with(&self.home, &environment(variables))
    }

    fn model(&self, variables: &[(&str, &str)]) -> ModelSettings {
        self.load(variables).unwrap().model(None)
    }
}

fn environment(variables: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    |wanted| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
}
