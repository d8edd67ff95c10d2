// The initiator of Noise_IK_25519_ChaChaPoly_SHA256, in the terms of the Noise specification.
//
//   <- s
//   -> e, es, s, ss
//   <- e, ee, se

import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import { x25519 } from '@noble/curves/ed25519.js';
import { hkdf } from '@noble/hashes/hkdf.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js';

/** Exactly as long as a hash, so it is the first hash as it stands. */
const PROTOCOL = 'Noise_IK_25519_ChaChaPoly_SHA256';
const KEY_BYTES = 32;

/** One direction's key. Messages must pass through it in order. */
export class Cipher {
  #key: Uint8Array;
  #count = 0n;

  constructor(key: Uint8Array) {
    this.#key = key;
  }

  encrypt(plain: Uint8Array, bound?: Uint8Array): Uint8Array {
    return this.#next(bound).encrypt(plain);
  }

  /** Throws if the message was changed, repeated or put out of order. The stream is then over. */
  decrypt(message: Uint8Array, bound?: Uint8Array): Uint8Array {
    return this.#next(bound).decrypt(message);
  }

  #next(bound?: Uint8Array) {
    const nonce = new Uint8Array(12);
    new DataView(nonce.buffer).setBigUint64(4, this.#count++, true);
    return chacha20poly1305(this.#key, nonce, bound);
  }
}

/** What both sides derive from all that the handshake has said. */
class SymmetricState {
  #hash: Uint8Array = utf8ToBytes(PROTOCOL);
  #chain = this.#hash;

  mixHash(data: Uint8Array) {
    this.#hash = sha256(concatBytes(this.#hash, data));
  }

  /** Mixes in what two keys agree on, and gives the cipher for what is said next. */
  mixKeys(secret: Uint8Array, remote: Uint8Array): Cipher {
    const [chain, key] = this.#derive(x25519.getSharedSecret(secret, remote));
    this.#chain = chain;
    return new Cipher(key);
  }

  encrypt(cipher: Cipher, plain: Uint8Array) {
    const sealed = cipher.encrypt(plain, this.#hash);
    this.mixHash(sealed);
    return sealed;
  }

  decrypt(cipher: Cipher, sealed: Uint8Array) {
    const plain = cipher.decrypt(sealed, this.#hash);
    this.mixHash(sealed);
    return plain;
  }

  split() {
    const [sending, receiving] = this.#derive(new Uint8Array());
    return { sending: new Cipher(sending), receiving: new Cipher(receiving) };
  }

  #derive(material: Uint8Array) {
    const both = hkdf(sha256, material, this.#chain, undefined, 2 * KEY_BYTES);
    return [both.subarray(0, KEY_BYTES), both.subarray(KEY_BYTES)] as const;
  }
}

interface Start {
  prologue: Uint8Array;
  /** This side's static key. */
  secret: Uint8Array;
  /** The other side's static public key. */
  remote: Uint8Array;
  payload: Uint8Array;
  /** Only for test vectors. */
  ephemeral?: Uint8Array;
}

/** The first message, and the way to read the answer. Both throw on a key or a message that is no good. */
export function initiate({ prologue, secret, remote, payload, ephemeral = x25519.utils.randomSecretKey() }: Start) {
  const state = new SymmetricState();
  const ownEphemeral = x25519.getPublicKey(ephemeral);
  for (const known of [prologue, remote, ownEphemeral]) state.mixHash(known);
  const sealedKey = state.encrypt(state.mixKeys(ephemeral, remote), x25519.getPublicKey(secret));
  const sealedPayload = state.encrypt(state.mixKeys(secret, remote), payload);

  function finish(answer: Uint8Array) {
    const remoteEphemeral = answer.subarray(0, KEY_BYTES);
    state.mixHash(remoteEphemeral);
    state.mixKeys(ephemeral, remoteEphemeral);
    const payload = state.decrypt(state.mixKeys(secret, remoteEphemeral), answer.subarray(KEY_BYTES));
    return { payload, ...state.split() };
  }

  return { message: concatBytes(ownEphemeral, sealedKey, sealedPayload), finish };
}
