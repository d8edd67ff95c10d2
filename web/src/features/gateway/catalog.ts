import { tg } from '../../i18n/gateway';
import type { Connection } from '../../link/connection.svelte';
import { Query } from '../../link/query.svelte';
import type { GatewayCatalog } from '../../protocol';

/** The engines that can run on either their own login or the gateway. */
export const hasChoice = (engine?: string) => engine === 'claude' || engine === 'codex';

/** The gateway's catalog, for as long as a component wants it. */
export const askCatalog = (connection: Connection, isWanted = () => true) =>
  new Query(connection, async () => (isWanted() ? connection.call('gateway_catalog', {}) : undefined));

/** The daemon passes a group on unchecked. */
type Unchecked = Partial<Record<'id' | 'name' | 'description' | 'rate_multiplier' | 'models', unknown>>;

const textOf = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? `${value}` : '');

/** The groups that can bill a request, one for each id, with every part as text. */
export function groupsOf(catalog?: GatewayCatalog) {
  const groups = ((catalog?.groups ?? []) as Unchecked[]).map(({ id, name, description, rate_multiplier, models }) => ({
    id: textOf(id),
    name: textOf(name) || textOf(id),
    description: textOf(description),
    rate: typeof rate_multiplier === 'number' ? tg.rate(rate_multiplier) : '',
    models: Array.isArray(models) ? models.map(textOf).join(', ') : '',
  }));
  return groups.filter(({ id }, index) => id && groups.findIndex((group) => group.id === id) === index);
}
