//! The provider keys in auth.json.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::document::{Document, Field};
use crate::{Error, Home, Secret};

const ENCRYPTED: &str = "jcenc1:";

/// Each provider's key, or `None` for one that no key file decrypts.
pub(crate) struct StoredKeys(Vec<(String, Option<Secret>)>);

impl StoredKeys {
    pub(crate) fn load(home: &Home) -> Result<Self, Error> {
        let stored = Document::open(home.auth())?
            .read(|auth| auth.get("providers", |providers| providers.table()?.entries(Field::text)))?;
        let reveal = |key: String| match key.strip_prefix(ENCRYPTED) {
            Some(sealed) => decrypt(home, sealed),
            None => Some(Secret::new(&key)),
        };
        Ok(Self(stored.into_iter().flatten().map(|(provider, key)| (provider, reveal(key))).collect()))
    }

    pub(crate) fn get(&self, provider: &str) -> Option<&Secret> {
        self.entry(provider)?.as_ref()
    }

    pub(crate) fn is_undecryptable(&self, provider: &str) -> bool {
        self.entry(provider).is_some_and(Option::is_none)
    }

    fn entry(&self, provider: &str) -> Option<&Option<Secret>> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(provider)).map(|(_, key)| key)
    }
}

fn decrypt(home: &Home, sealed: &str) -> Option<Secret> {
    let sealed = STANDARD.decode(sealed).or_else(|_| STANDARD_NO_PAD.decode(sealed)).ok()?;
    let (nonce, ciphertext) = sealed.split_first_chunk::<NONCE_LEN>()?;
    home.secret_keys().into_iter().find_map(|path| {
        let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &std::fs::read(path).ok()?).ok()?);
        let mut buffer = ciphertext.to_vec();
        let plain = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut buffer).ok()?;
        Some(Secret::new(str::from_utf8(plain).ok()?.trim()))
    })
}
