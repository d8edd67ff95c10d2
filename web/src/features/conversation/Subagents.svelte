<script lang="ts">
  import { Bot } from 'lucide';
  import { untrack } from 'svelte';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { compact } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { AgentRun } from '../../protocol';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from './conversation.svelte';
  import { entriesOf, keepUnchanged, type Entry } from './entry.svelte';
  import EntryView from './EntryView.svelte';
  import { useViews } from './views.svelte';

  const { agents, onclose }: { agents: AgentRun[]; onclose(): void } = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  const views = useViews();
  const chosenId = $derived(views.trace);
  const chosen = $derived(agents.find(({ id }) => id === chosenId));
  const progress = $derived(chosen && `${chosen.status} ${chosen.tool_calls} ${chosen.tokens}`);
  const latest = $derived(facts.latest('subagent_transcript'));
  const answer = $derived(latest?.agent_id === chosen?.id ? latest : undefined);
  let shown: Entry[] = [];
  let entries = $state.raw<Entry[]>();

  // What the reader has unfolded stays so while the trace grows.
  $effect(() => {
    const items = answer?.error ? undefined : answer?.items;
    entries = untrack(() => items && (shown = keepUnchanged(shown, entriesOf(items))));
  });

  // The transcript comes as an event. It is asked for again whenever the subagent has got further.
  const asked = new Query(connection, async () => {
    if (chosenId && progress) await connection.call('subagent_transcript', { session, agent_id: chosenId });
  });

  const describe = ({ status, model, tokens, tool_calls, activity }: AgentRun) =>
    [
      activity ?? t.progress[status] ?? status,
      model,
      tool_calls && te.toolCalls(tool_calls),
      tokens && t.tokens(compact(tokens)),
    ]
      .filter(Boolean)
      .join(' · ');
</script>

{#if chosen}
  <Sheet title={chosen.label} large onclose={() => (views.trace = undefined)}>
    <p class="note aside">{describe(chosen)}</p>
    <Loaded query={{ value: entries, error: answer?.error ?? asked.error }}>
      {#snippet children(entries)}
        {#each entries as entry (entry.key)}<div><EntryView {entry} cwd="" /></div>{/each}
      {/snippet}
    </Loaded>
    {#if chosen.error}<Notice tone="danger">{chosen.error}</Notice>{/if}
  </Sheet>
{:else}
  <Sheet title={t.subagents} {onclose}>
    <div class="card">
      {#each agents as agent, index (index)}
        <Row icon={Bot} title={agent.label} detail={describe(agent)} onclick={() => (views.trace = agent.id)}>
          {#if agent.status === 'running'}<Spinner label={t.state.running} />{/if}
        </Row>
      {/each}
    </div>
  </Sheet>
{/if}
