<script lang="ts">
  import { Ellipsis } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { SessionRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Row from '../../ui/Row.svelte';
  import AgentTag from '../agents/AgentTag.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from './engines.svelte';
  import StateMark from './StateMark.svelte';

  const {
    rows,
    withProject = false,
    withAgent = true,
  }: { rows: SessionRow[]; withProject?: boolean; withAgent?: boolean } = $props();
  const computer = useComputer();
  let menuFor = $state.raw<SessionRow>();

  function describe(row: SessionRow) {
    const state = computer.stateOf(row);
    const project = withProject && computer.projects.nameOf(computer.projects.folderOf(row));
    const news = state === 'idle' ? computer.unread.has(row) && t.unread : t.state[state];
    const parts = [news, project, !row.agent && engineName(row.engine), ago(row.updated_at, tab.now)];
    return parts.filter(Boolean).join(' · ');
  }
</script>

<div class="card">
  {#each rows as row (row.session)}
    {const title = $derived(row.title ?? t.untitled)}
    <Row {title} href={computer.link('session', { id: row.session })}>
      {#snippet detail()}
        {#if row.agent && withAgent}<AgentTag id={row.agent} /> ·{/if}
        {describe(row)}
      {/snippet}
      <StateMark {row} />
      {#snippet action()}
        <Button small icon={Ellipsis} label={t.optionsFor(title)} onclick={() => (menuFor = row)} />
      {/snippet}
    </Row>
  {/each}
</div>

{#if menuFor}
  <Lazy quiet load={() => import('./SessionMenu.svelte')}>
    {#snippet children({ default: SessionMenu })}
      {#if menuFor}<SessionMenu row={menuFor} onclose={() => (menuFor = undefined)} />{/if}
    {/snippet}
  </Lazy>
{/if}
