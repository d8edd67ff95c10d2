// What a version's preview is made of.

import { toBase64 } from '../../lib/bytes';
import type { Connection } from '../../link/connection.svelte';
import type { ArtifactVersion } from '../../protocol';
import { svgImage } from '../files/svg';
import { readVersion } from './read';

const LARGEST_DRAWN_BYTES = 16 * 2 ** 20;
const LONGEST_TEXT_BYTES = 512 * 2 ** 10;
const LONGEST_PROSE_BYTES = 100_000;
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

/** A file with neither `text` nor `image` has no preview. */
export interface Content {
  /** The start of it, if `cut`. */
  text?: string;
  cut?: boolean;
  /** For an `img`. */
  image?: string;
  /** What its text can be shown as, beside its source. */
  form?: 'page' | 'prose' | 'table';
}

/** Reads as much of a version as its preview needs. */
export async function readContent(connection: Connection, artifact: ArtifactVersion): Promise<Content> {
  const { version, path, size, mime } = artifact;
  const [isSvg, isPage] = [/\.svg$/i.test(path), /\.html?$/i.test(path)];
  const drawn = (PICTURE.test(mime) || isSvg || isPage) && size <= LARGEST_DRAWN_BYTES;
  if (!drawn && (PICTURE.test(mime) || mime === 'application/pdf')) return {};
  const limit = drawn ? size + 1 : LONGEST_TEXT_BYTES;
  const start = new Blob(await readVersion(connection, version, limit)).slice(0, limit);
  const bytes = new Uint8Array(await start.arrayBuffer());
  if (PICTURE.test(mime)) return { image: `data:${mime};base64,${toBase64(bytes)}` };
  if (bytes.includes(0)) return {};
  const cut = bytes.length < size;
  // As a stream, it leaves out a character that was cut in two.
  const text = new TextDecoder().decode(bytes, { stream: cut });
  if (drawn) return isSvg ? { text, image: svgImage(text) } : { text, form: 'page' };
  if (/\.[ct]sv$/i.test(path)) return { text, cut, form: 'table' };
  return { text, cut, form: /\.md$/i.test(path) && size < LONGEST_PROSE_BYTES ? 'prose' : undefined };
}
