//! The key by which push services know this relay (RFC 8292).

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::json;
use tempfile::NamedTempFile;

/// Half of the day that is allowed, so that a wrong clock does no harm.
const TOKEN_SECONDS: u64 = 12 * 60 * 60;

pub(super) struct Vapid {
    key: EcdsaKeyPair,
    pub(super) public_key: String,
    contact: String,
}

impl Vapid {
    /// A file that can't be read is never replaced: every subscription is bound to its key.
    pub(super) fn load(file: &Path, contact: String) -> Result<Self> {
        let shown = file.display();
        if !file.try_exists().with_context(|| format!("can't read the push key {shown}"))? {
            create(&std::path::absolute(file)?).with_context(|| format!("can't make the push key {shown}"))?;
        }
        let pem = fs::read_to_string(file).with_context(|| format!("can't read the push key {shown}"))?;
        let encoded: String = pem.lines().filter(|line| !line.starts_with("-----")).map(str::trim).collect();
        let pkcs8 = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        let key = EcdsaKeyPair::from_pkcs8(&ES256, &pkcs8, &SystemRandom::new())
            .map_err(|_| anyhow!("the push key {shown} is not a P-256 private key in PKCS #8 PEM"))?;
        Ok(Self { public_key: BASE64_URL_SAFE_NO_PAD.encode(key.public_key()), key, contact })
    }

    /// The `Authorization` header for a push service.
    pub(super) fn authorization(&self, origin: &str, now_seconds: u64) -> Option<String> {
        let claims = json!({"aud": origin, "exp": now_seconds + TOKEN_SECONDS, "sub": self.contact});
        let parts = [json!({"typ": "JWT", "alg": "ES256"}), claims];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = BASE64_URL_SAFE_NO_PAD.encode(self.key.sign(&SystemRandom::new(), signed.as_bytes()).ok()?);
        Some(format!("vapid t={signed}.{signature}, k={}", self.public_key))
    }
}

/// Of relays that share the file and start together, the first one's key stays.
fn create(file: &Path) -> Result<()> {
    let folder = file.parent().context("it has no folder")?;
    if !folder.is_dir() {
        jucode_store::create_private_dir(folder)?;
    }
    let pkcs8 = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).map_err(|_| anyhow!("no randomness"))?;
    let lines: Vec<_> = pkcs8.as_ref().chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
    let mut draft = NamedTempFile::new_in(folder)?;
    writeln!(draft, "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", lines.join("\n"))?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error.into()),
        _ => Ok(jucode_store::sync_dir(folder)?),
    }
}
