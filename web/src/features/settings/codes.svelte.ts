import type { Connection } from '../../link/connection.svelte';
import { Query } from '../../link/query.svelte';

/** A code lasts five minutes. The two clocks may differ, so its `expires_at` is no guide. */
const RENEW_MS = 4 * 60_000;

/** A pairing code that stays good while a component shows it. */
export function freshCode<N extends 'pair_start' | 'pair_link'>(connection: Connection, op: N) {
  const code = new Query(connection, () => connection.call(op, {}));
  $effect(() => {
    const timer = setInterval(() => code.refresh(), RENEW_MS);
    return () => clearInterval(timer);
  });
  return code;
}
