import { tn } from '../../i18n/notebook';
import type { Connection } from '../../link/connection.svelte';
import { Offline } from '../../link/errors';
import type { CellRun } from '../../protocol';

/** A frame far beyond it would close the connection at every try. */
const LONGEST_CODE_BYTES = 2 ** 20;

/** Queues a cell. If the connection drops before the reply, it asks again under the same key, so it runs once. */
export async function runCell(connection: Connection, request: CellRun & { dedupe_key: string }) {
  if (new Blob([request.code]).size > LONGEST_CODE_BYTES) throw new Error(tn.codeTooLong);
  if (!connection.online) throw new Offline();
  return connection.insist('cell_run', request);
}
