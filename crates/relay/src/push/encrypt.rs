//! Encrypts a payload to a browser: RFC 8291, as one record of RFC 8188.

use ring::{aead, agreement, hkdf, rand::SystemRandom};

/// What fits the 4,096 bytes that every push service must take.
pub(crate) const LARGEST_PAYLOAD: i64 = 3993;
const RECORD_BYTES: u32 = 4096;
const LAST_RECORD: u8 = 2;
const KEY_BYTES: usize = 65;

/// `None` if the browser's key is no point on P-256.
pub(super) fn encrypt(browser_key: &[u8; KEY_BYTES], auth: &[u8; 16], payload: &[u8]) -> Option<Vec<u8>> {
    let secret = agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &SystemRandom::new()).ok()?;
    let (our_key, salt) = (secret.compute_public_key().ok()?, jucode_store::random_bytes());
    let browser = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, browser_key);
    let sealed = |shared: &[u8]| seal(shared, browser_key, our_key.as_ref(), auth, &salt, payload);
    agreement::agree_ephemeral(secret, &browser, sealed).ok()?
}

fn seal(shared: &[u8], browser: &[u8], ours: &[u8], auth: &[u8], salt: &[u8; 16], payload: &[u8]) -> Option<Vec<u8>> {
    let material = derive(auth, shared, &[b"WebPush: info\0", browser, ours])?;
    let key = derive(salt, &material, &[b"Content-Encoding: aes128gcm\0"])?;
    let nonce = derive(salt, &material, &[b"Content-Encoding: nonce\0"])?;
    let key = aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key[..16]).ok()?);
    let nonce = aead::Nonce::try_assume_unique_for_key(&nonce[..aead::NONCE_LEN]).ok()?;
    let mut record = [payload, &[LAST_RECORD]].concat();
    key.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record).ok()?;
    Some([&salt[..], &RECORD_BYTES.to_be_bytes(), &[KEY_BYTES as u8], ours, &record].concat())
}

/// A shorter output of HKDF is the start of a longer one.
fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Option<[u8; 32]> {
    let mut output = [0; 32];
    let key = hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(secret);
    key.expand(info, hkdf::HKDF_SHA256).ok()?.fill(&mut output).ok()?;
    Some(output)
}
