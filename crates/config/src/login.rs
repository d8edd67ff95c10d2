//! The login to the JuCode gateway, in auth.json.

use std::path::PathBuf;
use std::sync::OnceLock;

use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::auth::{is_sealed, reveal, seal};
use crate::document::{Document, Field, Table};
use crate::save::{change, edit};
use crate::{Error, Home, Secret, process_environment, variable};

const ENTRY: &str = "jucode";

/// A pair of tokens. Times are seconds since 1970.
#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    /// Goes with each request.
    pub access_token: Secret,
    /// Buys the next pair, once.
    pub refresh_token: Secret,
    /// When the first stops working.
    pub access_expires_at: u64,
    /// When the second does, if that is known.
    pub refresh_expires_at: Option<u64>,
}

/// Why there is no login to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SignedOut {
    #[error("This computer is not signed in to the JuCode gateway: run `jucode login`.")]
    Absent,
    #[error("The login to the JuCode gateway has expired: run `jucode login`.")]
    Expired,
    #[error("The login in ~/.jucode/auth.json was made on another computer: run `jucode login`.")]
    Foreign,
    #[error(
        "The login in ~/.jucode/auth.json cannot be decrypted: \
         set JUCODE_SECRET_KEY_PATH to the secret.key that it was saved with, or run `jucode login`."
    )]
    Undecryptable,
}

impl Login {
    /// The file that a process locks while it changes the login.
    pub fn lock_path(home: &Home) -> PathBuf {
        home.root().join("auth.lock")
    }

    /// Reads it, and remembers its tokens for redaction (blocking).
    pub fn load(home: &Home) -> Result<Result<Self, SignedOut>, Error> {
        Document::open(home.auth())?.read(|auth| Self::read(home, auth))
    }

    pub(crate) fn read(home: &Home, auth: Table) -> Result<Result<Self, SignedOut>, Error> {
        Ok(auth.get(ENTRY, Stored::read)?.flatten().ok_or(SignedOut::Absent).and_then(|stored| stored.open(home)))
    }

    /// Writes it, encrypted if config.json says so or the one before was. The rest of the file stays (blocking).
    pub fn save(&self, home: &Home) -> Result<(), Error> {
        let former = Document::open(home.auth())?.read(|auth| Ok(auth.get(ENTRY, Stored::read).ok().flatten()))?;
        let is_encrypted = former.flatten().is_some_and(|former| is_sealed(&former.refresh_token))
            || Document::open(home.config())?.read(|file| file.get("encrypt_secrets", Field::flag))? == Some(true);
        let stored = |token: &Secret| if is_encrypted { seal(home, token) } else { Ok(token.expose().to_owned()) };
        let fields: [(_, Value); 5] = [
            ("access_token", stored(&self.access_token)?.into()),
            ("refresh_token", stored(&self.refresh_token)?.into()),
            ("access_expires_at", self.access_expires_at.into()),
            ("refresh_expires_at", self.refresh_expires_at.into()),
            ("machine", machine().into()),
        ];
        let saved = edit(home, home.auth(), |auth| {
            let entry = auth.object_value_or_set(ENTRY);
            fields.into_iter().for_each(|(name, value)| change(&entry, name, value));
            true
        });
        saved.map(drop)
    }

    /// Takes it out of the file, and says whether it was there (blocking).
    pub fn remove(home: &Home) -> Result<bool, Error> {
        edit(home, home.auth(), |auth| auth.get(ENTRY).map(|entry| entry.remove()).is_some())
    }
}

#[derive(PartialEq)]
struct Stored {
    access_token: String,
    refresh_token: String,
    access_expires_at: u64,
    refresh_expires_at: Option<u64>,
    machine: Option<String>,
}

impl Stored {
    fn read(field: Field) -> Result<Option<Self>, Error> {
        let entry = field.table()?;
        let Some(refresh_token) = entry.get("refresh_token", Field::text)? else { return Ok(None) };
        let time = |name| Ok::<_, Error>(entry.get(name, Field::number)?.map(|at| at as u64).filter(|&at| at > 0));
        let access_token = entry.get("access_token", Field::text)?;
        Ok(Some(Self {
            access_expires_at: time("access_expires_at")?.filter(|_| access_token.is_some()).unwrap_or(0),
            refresh_expires_at: time("refresh_expires_at")?,
            access_token: access_token.unwrap_or_default(),
            refresh_token,
            machine: entry.get("machine", Field::word)?,
        }))
    }

    /// Two computers that shared a login would spend each other's refresh token.
    fn open(self, home: &Home) -> Result<Login, SignedOut> {
        let tokens = reveal(home, &self.access_token).zip(reveal(home, &self.refresh_token));
        if self.machine.is_some_and(|theirs| machine().is_some_and(|ours| ours != theirs)) {
            return Err(SignedOut::Foreign);
        }
        let (access_token, refresh_token) = tokens.ok_or(SignedOut::Undecryptable)?;
        let Self { access_expires_at, refresh_expires_at, .. } = self;
        Ok(Login { access_token, refresh_token, access_expires_at, refresh_expires_at })
    }
}

/// Names this computer without giving its id away.
fn machine() -> Option<&'static str> {
    static MACHINE: OnceLock<Option<String>> = OnceLock::new();
    let fingerprint = || {
        let id = variable(&process_environment, "JUCODE_MACHINE_ID").or_else(system_id)?;
        let hash = digest(&SHA256, format!("jucode-machine:{id}").as_bytes());
        Some(hash.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect())
    };
    MACHINE.get_or_init(fingerprint).as_deref()
}

fn system_id() -> Option<String> {
    if cfg!(target_os = "macos") {
        let query = ["-rd1", "-c", "IOPlatformExpertDevice"];
        let listing =
            String::from_utf8(std::process::Command::new("/usr/sbin/ioreg").args(query).output().ok()?.stdout);
        return Some(listing.ok()?.lines().find(|line| line.contains("IOPlatformUUID"))?.split('"').nth(3)?.to_owned());
    }
    let read = |path| Some(std::fs::read_to_string(path).ok()?.trim().to_owned()).filter(|id| !id.is_empty());
    ["/etc/machine-id", "/var/lib/dbus/machine-id"].into_iter().find_map(read)
}
