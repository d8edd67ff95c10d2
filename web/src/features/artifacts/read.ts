import { fromBase64 } from '../../lib/bytes';
import type { Connection } from '../../link/connection.svelte';
import { Offline } from '../../link/errors';
import type { ArtifactBytes } from '../../protocol';

/** A version's bytes in parts, until there are `enough`. After a lost connection it goes on where it was. */
export async function readVersion(connection: Connection, version: string, enough = Infinity) {
  if (!connection.online) throw new Offline();
  const parts: Uint8Array<ArrayBuffer>[] = [];
  for (let offset: number | null = 0; offset !== null && offset < enough;) {
    const part: ArtifactBytes = await connection.insist('artifact_read', { version, offset });
    parts.push(fromBase64(part.data));
    offset = part.next_offset;
  }
  return parts;
}
