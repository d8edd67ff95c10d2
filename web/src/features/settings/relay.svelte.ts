import type { Connection } from '../../link/connection.svelte';
import { Query } from '../../link/query.svelte';
import type { RelayStatus } from '../../protocol';

/** The computer's link to its relay, kept current while a component shows it. For local clients only. */
export function followRelay(connection: Connection): Query<RelayStatus> {
  const status = new Query(connection, () => connection.call('relay_status', {}));
  $effect(() => connection.listen((frame) => frame.type === 'relay_status' && (status.value = frame)));
  return status;
}

/** A relay's name for people. */
export const relayName = (url: string) => new URL(url).host;
