<script lang="ts">
  import { Unlink } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { RequirementRow, SessionRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import StateMark from '../sessions/StateMark.svelte';

  const { row }: { row: RequirementRow } = $props();
  const computer = useComputer();
  const { connection, projects, sessions } = computer;
  let gated = $state<string>();

  const describe = (it: SessionRow) =>
    [projects.nameOf(projects.folderOf(it)), engineName(it.engine), ago(it.updated_at, tab.now)].join(' · ');

  async function unlink(session: string) {
    const link = { requirement: row.id, session };
    const undo = gated
      ? undefined
      : { label: t.undo, run: () => attempt(() => connection.call('requirement_link', link)) };
    if (await attempt(() => connection.call('requirement_unlink', link))) toast(tr.unlinked, undo);
  }

  sessions.loadWhile(() => row.sessions.some((id) => !sessions.get(id)));
</script>

<Section title={t.sessions}>
  <div class="card">
    {#each row.sessions.toReversed() as id (id)}
      {const session = $derived(sessions.get(id))}
      {const title = $derived(session?.title ?? t.untitled)}
      <Row {title} detail={session && describe(session)} href={computer.link('session', { id })}>
        {#if session}<StateMark row={session} />{/if}
        {#snippet action()}
          <Button
            small
            icon={Unlink}
            label={tr.unlink(title)}
            onclick={() => (row.gate?.session === id ? (gated = id) : unlink(id))}
          />
        {/snippet}
      </Row>
    {/each}
  </div>
</Section>

{#if gated}
  <Confirm
    title={tr.endGateTitle}
    text={tr.endGateText}
    action={tr.endGate}
    onconfirm={() => gated && unlink(gated)}
    onclose={() => (gated = undefined)}
  />
{/if}
