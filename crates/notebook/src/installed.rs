//! Which kernels this computer has. All of it blocks.

use std::path::Path;

use jucode_config::Home;
use jucode_kernels::{Spec, install_command};
use jucode_protocol::{Error, Language, Result};

pub(crate) const LANGUAGES: [Language; 2] = [Language::Python, Language::R];

/// The languages that have a kernel for a session in `cwd`.
pub fn installed(home: &Home, cwd: &Path) -> Vec<Language> {
    LANGUAGES.into_iter().filter(|&language| Spec::find(language, home, cwd).is_some()).collect()
}

/// Refuses a language that has no kernel, with the command that installs one.
pub fn check_installed(language: Language, home: &Home, cwd: &Path) -> Result<()> {
    find(language, home, cwd).map(drop)
}

pub(crate) fn find(language: Language, home: &Home, cwd: &Path) -> Result<Spec> {
    Spec::find(language, home, cwd).ok_or_else(|| {
        let (name, command) = (name(language), install_command(language));
        Error::unavailable(format!("no Jupyter kernel for {name} is installed. To install one, run: {command}"))
    })
}

pub(crate) fn name(language: Language) -> &'static str {
    match language {
        Language::Python => "Python",
        Language::R => "R",
    }
}
