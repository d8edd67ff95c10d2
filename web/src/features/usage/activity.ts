import type { Sessions } from '../sessions/sessions.svelte';

/** Changes when a turn starts or ends, and not while it streams: usage is then worth asking for again. */
export function activityOf({ all }: Sessions): string {
  const resting = all.filter(({ state }) => state !== 'running');
  return `${all.length - resting.length} ${resting[0]?.updated_at}`;
}
