//! The provider keys in auth.json, and the encryption of its values.

use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::document::{Document, Field};
use crate::{Error, Home, Login, Secret, SignedOut};

const ENCRYPTED: &str = "jcenc1:";

/// What auth.json has.
pub(crate) struct StoredKeys {
    /// Each provider's key, or `None` for one that no key file decrypts.
    providers: Vec<(String, Option<Secret>)>,
    /// Why there is no login to the gateway, if there is none.
    pub(crate) signed_out: Option<SignedOut>,
}

impl StoredKeys {
    pub(crate) fn load(home: &Home) -> Result<Self, Error> {
        Document::open(home.auth())?.read(|auth| {
            let stored = auth.get("providers", |providers| providers.table()?.entries(Field::text))?;
            Ok(Self {
                providers: stored.into_iter().flatten().map(|(name, key)| (name, reveal(home, &key))).collect(),
                // A broken login is reported to whoever uses it, and stops nobody else.
                signed_out: Login::read(home, auth).map_or(Some(SignedOut::Absent), Result::err),
            })
        })
    }

    pub(crate) fn get(&self, provider: &str) -> Option<&Secret> {
        self.entry(provider)?.as_ref()
    }

    pub(crate) fn is_undecryptable(&self, provider: &str) -> bool {
        self.entry(provider).is_some_and(Option::is_none)
    }

    fn entry(&self, provider: &str) -> Option<&Option<Secret>> {
        self.providers.iter().find(|(name, _)| name.eq_ignore_ascii_case(provider)).map(|(_, key)| key)
    }
}

pub(crate) fn is_sealed(stored: &str) -> bool {
    stored.starts_with(ENCRYPTED)
}

/// A stored value, or `None` if it is encrypted with a key that is not here.
pub(crate) fn reveal(home: &Home, stored: &str) -> Option<Secret> {
    stored.strip_prefix(ENCRYPTED).map_or_else(|| Some(Secret::new(stored)), |sealed| decrypt(home, sealed))
}

/// Encrypts with the first key file that there is, or with a new one.
pub(crate) fn seal(home: &Home, secret: &Secret) -> Result<String, Error> {
    let paths = home.secret_keys();
    let unsaved = |cause: String| Error::Unsaved { path: paths[0].clone(), cause };
    let key = match paths.iter().find_map(|path| key_in(path)) {
        Some(key) => Some(key),
        None => create_key(&paths[0]).map(|()| key_in(&paths[0])).map_err(|error| unsaved(error.to_string()))?,
    };
    let (nonce, mut sealed) = (jucode_store::random_bytes::<NONCE_LEN>(), secret.expose().as_bytes().to_vec());
    key.and_then(|key| {
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed).ok()
    })
    .ok_or_else(|| unsaved("it holds no key of 32 bytes".into()))?;
    Ok(format!("{ENCRYPTED}{}", STANDARD.encode([&nonce[..], &sealed].concat())))
}

/// Never in the place of a file, which other values may depend on.
fn create_key(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let folder = path.parent().unwrap_or(path);
    jucode_store::create_private_dir(folder)?;
    let mut file = jucode_store::private_file().write(true).create_new(true).open(path)?;
    let written = file.write_all(&jucode_store::random_bytes::<32>()).and_then(|()| file.sync_all());
    written.inspect_err(|_| drop(std::fs::remove_file(path)))?;
    Ok(jucode_store::sync_dir(folder)?)
}

fn key_in(path: &Path) -> Option<LessSafeKey> {
    Some(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &std::fs::read(path).ok()?).ok()?))
}

fn decrypt(home: &Home, sealed: &str) -> Option<Secret> {
    let sealed = STANDARD.decode(sealed).or_else(|_| STANDARD_NO_PAD.decode(sealed)).ok()?;
    let (nonce, ciphertext) = sealed.split_first_chunk::<NONCE_LEN>()?;
    home.secret_keys().into_iter().find_map(|path| {
        let key = key_in(&path)?;
        let mut buffer = ciphertext.to_vec();
        let plain = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut buffer).ok()?;
        Some(Secret::new(str::from_utf8(plain).ok()?.trim()))
    })
}
