//! The slash commands that a translator runs by itself.

use jucode_protocol::{CommandInfo, Error, Result};

/// Each command's name with its slash, its arguments, and what it does.
pub struct Commands(pub &'static [(&'static str, &'static str, &'static str)]);

impl Commands {
    /// For `command_list`.
    pub fn list(&self) -> Vec<CommandInfo> {
        self.0.iter().map(|(name, args, description)| command_info(name, args, description)).collect()
    }

    /// Their names, with the slash.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, ..)| *name)
    }

    /// Says how this command is used.
    pub fn usage(&self, command: &str) -> Error {
        let args = self.0.iter().find(|(name, ..)| *name == command).map_or("", |(_, args, _)| args);
        Error::bad_request(format!("usage: {command} {args}").trim_end())
    }

    /// What `on` or `off` makes of a switch. With neither, it flips.
    pub fn switch(&self, command: &str, words: &[&str], now: bool) -> Result<bool> {
        match words {
            [] => Ok(!now),
            ["on"] => Ok(true),
            ["off"] => Ok(false),
            _ => Err(self.usage(command)),
        }
    }
}

/// A row of `command_list`. The name may lack its slash.
pub fn command_info(name: &str, args: &str, description: &str) -> CommandInfo {
    let command = format!("/{}", name.trim_start_matches('/'));
    CommandInfo { command, marker: None, args: args.to_owned(), description: description.to_owned() }
}
