//! Where JuCode keeps its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Environment, Error, SecretPaths, process_environment, variable};

/// A user's home folder, and the places in it that JuCode knows.
#[derive(Clone, Debug)]
pub struct Home(Arc<Places>);

#[derive(Debug, Default, Clone)]
struct Places {
    user: PathBuf,
    sessions: Option<PathBuf>,
    claude: Option<PathBuf>,
    codex: Option<PathBuf>,
    secret_key: Option<PathBuf>,
    xdg_config: Option<PathBuf>,
    app_data: Option<PathBuf>,
}

impl Home {
    /// The home that `USERPROFILE`, or else `HOME`, names.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_variables(&process_environment)
    }

    /// As [`Home::from_env`], in the given environment.
    pub fn from_variables(environment: Environment) -> Result<Self, Error> {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        // WSL can pass on a Windows USERPROFILE, which is no path on the Linux side.
        let profile = variable(environment, "USERPROFILE").filter(|path| Path::new(path).is_absolute());
        let user = absolute(profile.or_else(|| variable(environment, "HOME")).ok_or(Error::NoHome)?.into());
        let place = |name| variable(environment, name).map(|path| absolute(expand(&user, &path)));
        Ok(Self(Arc::new(Places {
            claude: place("CLAUDE_CONFIG_DIR"),
            codex: place("CODEX_HOME"),
            secret_key: place("JUCODE_SECRET_KEY_PATH"),
            xdg_config: place("XDG_CONFIG_HOME"),
            app_data: place("APPDATA"),
            sessions: None,
            user,
        })))
    }

    /// The home at this folder, whatever the environment says.
    pub fn at(user_home: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Places { user: user_home.into(), ..Places::default() }))
    }

    /// The same home, with its sessions in another folder.
    pub fn with_sessions(&self, folder: PathBuf) -> Self {
        Self(Arc::new(Places { sessions: Some(folder), ..Places::clone(&self.0) }))
    }

    /// The user's home folder, `~`.
    pub fn user(&self) -> &Path {
        &self.0.user
    }

    /// `~/.jucode`.
    pub fn root(&self) -> PathBuf {
        self.user().join(".jucode")
    }

    /// The daemon's state folder.
    pub fn daemon(&self) -> PathBuf {
        self.root().join("daemon")
    }

    /// The file that holds the daemon's token.
    pub fn token(&self) -> PathBuf {
        self.daemon().join("token")
    }

    /// The file that holds the address of the running daemon.
    pub fn address(&self) -> PathBuf {
        self.daemon().join("address")
    }

    /// The folder of the sessions' journals.
    pub fn sessions(&self) -> PathBuf {
        self.0.sessions.clone().unwrap_or_else(|| self.root().join("sessions"))
    }

    /// The working folder of chats.
    pub fn chats(&self) -> PathBuf {
        self.root().join("chats")
    }

    /// The folder of files that clients uploaded.
    pub fn uploads(&self) -> PathBuf {
        self.root().join("uploads")
    }

    /// `config.json`.
    pub fn config(&self) -> PathBuf {
        self.root().join("config.json")
    }

    /// The user's own system prompt.
    pub fn prompt(&self) -> PathBuf {
        self.root().join("prompt.txt")
    }

    /// A path as typed, with a leading `~` replaced by the home folder.
    pub fn expand(&self, path: &str) -> PathBuf {
        expand(self.user(), path)
    }

    /// Whether a path, with its symlinks already followed, lies in a secret or is one by any name (blocking).
    pub fn is_secret(&self, resolved: &Path) -> bool {
        self.secret_paths().covers(resolved)
    }

    /// The secrets as they resolve now, for checking many paths (blocking).
    pub fn secret_paths(&self) -> SecretPaths {
        SecretPaths::resolve(self.secrets())
    }

    /// The files and folders that no tool or client may read, whether or not they exist.
    pub fn secrets(&self) -> Vec<PathBuf> {
        let Places { user, claude, codex, .. } = &*self.0;
        let mut secrets = vec![self.auth(), self.config(), self.daemon(), self.root().join("sessions")];
        secrets.extend(self.0.sessions.clone());
        let credentials = [".ssh", ".gnupg", ".aws", ".claude/.credentials.json", ".claude.json", ".codex/auth.json"];
        secrets.extend(credentials.map(|name| user.join(name)));
        secrets
            .extend(claude.iter().flat_map(|folder| [folder.join(".credentials.json"), folder.join(".claude.json")]));
        secrets.extend(codex.iter().map(|folder| folder.join("auth.json")));
        secrets.extend(self.secret_keys());
        secrets.extend(self.backups_of_secrets());
        secrets
    }

    /// What editors and careful people leave beside a file with keys, such as `config.json~` and `auth.json.bak`.
    fn backups_of_secrets(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let is_backup = |name: &str| {
            ["auth.json", "config.json", "secret.key"].iter().any(|file| name != *file && name.starts_with(file))
        };
        let entries = std::fs::read_dir(self.root()).into_iter().flatten().flatten();
        entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_backup)).map(|entry| entry.path())
    }

    pub(crate) fn settings(&self) -> PathBuf {
        self.daemon().join("settings.json")
    }

    pub(crate) fn auth(&self) -> PathBuf {
        self.root().join("auth.json")
    }

    /// Where the key of encrypted secrets may be, in the order to try.
    pub(crate) fn secret_keys(&self) -> Vec<PathBuf> {
        let Places { user, secret_key, xdg_config, app_data, .. } = &*self.0;
        let system_config = match std::env::consts::OS {
            "macos" => user.join("Library/Application Support"),
            "windows" => app_data.clone().unwrap_or_else(|| user.join("AppData/Roaming")),
            _ => xdg_config.clone().unwrap_or_else(|| user.join(".config")),
        };
        let usual = [self.root().join("secret.key"), system_config.join("com.jucode.desktop/secret.key")];
        secret_key.iter().cloned().chain(usual).collect()
    }
}

fn expand(user: &Path, path: &str) -> PathBuf {
    match path.strip_prefix('~') {
        Some("") => user.to_owned(),
        Some(rest) if rest.starts_with(std::path::is_separator) => {
            user.join(rest.trim_start_matches(std::path::is_separator))
        }
        _ => path.into(),
    }
}
