//! The daemon's own token, which makes a client local.

use std::{fs, io, os::unix::fs::PermissionsExt, sync::Arc};

use jucode_config::{Home, remember_secret};
use jucode_store::{Error, Result, blocking, random_hex, write_atomic};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

pub(crate) struct Token(Arc<Mutex<String>>);

impl Token {
    /// Reads the token, making one if there is none.
    pub(crate) fn load(home: &Home) -> Result<Self> {
        let path = home.token();
        let token = match fs::read_to_string(&path) {
            Ok(text) if !text.trim().is_empty() => text.trim().to_owned(),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Error::io("read", &path)(error)),
            _ => write_new(home)?,
        };
        // A restored backup may have lost its modes.
        for (path, mode) in [(home.daemon(), 0o700), (path, 0o600)] {
            if let Err(error) = fs::set_permissions(&path, fs::Permissions::from_mode(mode)) {
                tracing::warn!("can't make {} private: {error}", path.display());
            }
        }
        remember_secret(&token);
        Ok(Self(Arc::new(Mutex::new(token))))
    }

    pub(crate) fn current(&self) -> String {
        self.0.lock().clone()
    }

    pub(crate) fn matches(&self, offered: &str) -> bool {
        self.0.lock().as_bytes().ct_eq(offered.as_bytes()).into()
    }

    pub(crate) async fn rotate(&self, home: &Home) -> Result<()> {
        let (current, home) = (self.0.clone(), home.clone());
        blocking(move || {
            // Locked throughout, so that two rotations leave the file and the daemon with the same token.
            let mut current = current.lock();
            *current = write_new(&home)?;
            Ok(())
        })
        .await
    }
}

pub(crate) fn write_new(home: &Home) -> Result<String> {
    let token = random_hex(32);
    remember_secret(&token);
    write_atomic(&home.token(), format!("{token}\n").as_bytes())?;
    Ok(token)
}
