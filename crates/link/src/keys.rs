//! Who a host is. It signs for the relay with one key, and speaks Noise to its devices with another.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::{Encoded, Greeting, noise};

const PROOF_PREFIX: &[u8] = b"jucode-relay-v1:";
const PUSH_PREFIX: &[u8] = b"jucode-relay-push-v1:";

/// Names a host at the relay: the start of its key's SHA-256.
pub type HostId = Encoded<16>;

/// A host's public Ed25519 key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostKey(Encoded<32>);

impl HostKey {
    /// The id of the host that has this key.
    pub fn id(&self) -> HostId {
        let hash = digest(&SHA256, &self.0.0);
        Encoded(std::array::from_fn(|at| hash.as_ref()[at]))
    }

    /// Whether this key's owner answered the challenge.
    pub fn verify_proof(&self, nonce: &Encoded<32>, signature: &Encoded<64>) -> bool {
        self.verify(&[PROOF_PREFIX, &nonce.0].concat(), signature)
    }

    /// Whether this key's owner sent a push request with this body.
    pub fn verify_push(&self, body: &[u8], signature: &Encoded<64>) -> bool {
        self.verify(&[PUSH_PREFIX, body].concat(), signature)
    }

    fn verify(&self, message: &[u8], signature: &Encoded<64>) -> bool {
        let signature = Signature::from_bytes(&signature.0);
        VerifyingKey::from_bytes(&self.0.0).is_ok_and(|key| key.verify_strict(message, &signature).is_ok())
    }
}

/// A host's secret keys, in the shape of `relay-identity.json`. It has no `Debug`, so that no log shows it.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    #[serde(rename = "identity")]
    seed: Encoded<32>,
    #[serde(rename = "static")]
    pub(crate) noise_secret: Encoded<32>,
    #[serde(rename = "static_pub")]
    noise_public: Encoded<32>,
}

impl Identity {
    /// A new host.
    pub fn generate() -> Self {
        let noise_secret = Encoded::random();
        Self { seed: Encoded::random(), noise_public: noise::public_key(&noise_secret), noise_secret }
    }

    /// The key by which the relay knows this host.
    pub fn key(&self) -> HostKey {
        HostKey(Encoded(self.signer().verifying_key().to_bytes()))
    }

    /// The id by which clients ask for this host.
    pub fn host_id(&self) -> HostId {
        self.key().id()
    }

    /// The key to which clients encrypt.
    pub fn noise_key(&self) -> Encoded<32> {
        noise::public_key(&self.noise_secret)
    }

    /// The answer to a relay's challenge.
    pub fn prove(&self, nonce: &Encoded<32>) -> Greeting {
        let signature = self.sign(PROOF_PREFIX, &nonce.0);
        Greeting::Auth { key: self.key(), signature, version: env!("CARGO_PKG_VERSION").into() }
    }

    /// The signature of a push request's body.
    pub fn sign_push(&self, body: &[u8]) -> Encoded<64> {
        self.sign(PUSH_PREFIX, body)
    }

    fn sign(&self, prefix: &[u8], message: &[u8]) -> Encoded<64> {
        Encoded(self.signer().sign(&[prefix, message].concat()).to_bytes())
    }

    fn signer(&self) -> SigningKey {
        SigningKey::from_bytes(&self.seed.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_holds_for_its_nonce_and_its_purpose_alone() {
        let (identity, nonce) = (Identity::generate(), Encoded::random());
        let Greeting::Auth { key, signature, .. } = identity.prove(&nonce) else { panic!() };
        assert!(key.verify_proof(&nonce, &signature));
        assert!(!key.verify_proof(&Encoded::random(), &signature));
        assert!(!key.verify_push(&nonce.0, &signature));
        assert!(!Identity::generate().key().verify_proof(&nonce, &signature));
        assert!(key.verify_push(b"{}", &identity.sign_push(b"{}")));
    }

    /// The key is that of RFC 8037, appendix A.1.
    #[test]
    fn a_stored_seed_gives_its_key_and_id() {
        let seed = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A".parse().unwrap();
        let identity = Identity { seed, ..Identity::generate() };
        assert_eq!(identity.key().0.to_string(), "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo");
        assert_eq!(identity.host_id().to_string(), "If4x36FUomFia_hUBG_SJw");
    }
}
