import { fromBase64, toBase64 } from './bytes';

/** Bytes as base64 of the URL alphabet, unpadded. */
export const toBase64Url = (bytes: Uint8Array) =>
  toBase64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');

/** The bytes that such a text stands for. */
export const fromBase64Url = (text: string) => fromBase64(text.replaceAll('-', '+').replaceAll('_', '/'));
