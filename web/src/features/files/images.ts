import type { Connection } from '../../link/connection.svelte';

/** Of data URLs. Past it the oldest are dropped, and fetched again when they are shown. */
const KEPT_CHARACTERS = 24_000_000;

const kept = new WeakMap<Connection, Map<string, string>>();

/** An attached image as a data URL. It never changes, so scrolling back to it or reconnecting fetches nothing. */
export async function attachedImage(connection: Connection, path: string): Promise<string> {
  const images = kept.get(connection) ?? new Map<string, string>();
  kept.set(connection, images);
  const data = images.get(path) ?? (await connection.call('fs_image', { path })).data;
  images.delete(path);
  images.set(path, data);
  let size = 0;
  for (const [other, { length }] of [...images].reverse()) {
    if ((size += length) > KEPT_CHARACTERS) images.delete(other);
  }
  return data;
}
