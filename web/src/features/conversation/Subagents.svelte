<script lang="ts">
  import { Bot } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { compact } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { AgentRun } from '../../protocol';
  import Loaded from '../../ui/Loaded.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from './conversation.svelte';
  import { entriesOf } from './entry.svelte';
  import EntryView from './EntryView.svelte';

  const { agents, onclose }: { agents: AgentRun[]; onclose(): void } = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  let chosenId = $state<string>();
  const chosen = $derived(agents.find(({ id }) => id === chosenId));
  const progress = $derived(chosen && `${chosen.status} ${chosen.tool_calls} ${chosen.tokens}`);
  const latest = $derived(facts.latest('subagent_transcript'));
  const answer = $derived(latest?.agent_id === chosen?.id ? latest : undefined);
  const entries = $derived(answer && !answer.error ? entriesOf(answer.items) : undefined);

  // The transcript comes as an event. It is asked for again whenever the subagent has got further.
  const asked = new Query(connection, async () => {
    if (chosenId && progress) await connection.call('subagent_transcript', { session, agent_id: chosenId });
  });

  const describe = ({ status, model, tokens }: AgentRun) =>
    [t.progress[status] ?? status, model, tokens && t.tokens(compact(tokens))].filter(Boolean).join(' · ');
</script>

{#if chosen}
  <Sheet title={chosen.label} large onclose={() => (chosenId = undefined)}>
    <Loaded query={{ value: entries, error: answer?.error ?? asked.error }}>
      {#snippet children(entries)}
        {#each entries as entry (entry.key)}<div><EntryView {entry} cwd="" /></div>{/each}
      {/snippet}
    </Loaded>
  </Sheet>
{:else}
  <Sheet title={t.subagents} {onclose}>
    <div class="card">
      {#each agents as agent, index (index)}
        <Row icon={Bot} title={agent.label} detail={describe(agent)} onclick={() => (chosenId = agent.id)}>
          {#if agent.status === 'running'}<Spinner label={t.state.running} />{/if}
        </Row>
      {/each}
    </div>
  </Sheet>
{/if}
