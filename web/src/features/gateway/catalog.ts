import type { Connection } from '../../link/connection.svelte';
import { Query } from '../../link/query.svelte';

/** The engines that can run on either their own login or the gateway. */
export const hasChoice = (engine?: string) => engine === 'claude' || engine === 'codex';

/** The gateway's catalog, for as long as a component wants it. */
export const askCatalog = (connection: Connection, isWanted = () => true) =>
  new Query(connection, async () => (isWanted() ? connection.call('gateway_catalog', {}) : undefined));
