<script lang="ts">
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import type { AgentRow } from '../../protocol';
  import Row from '../../ui/Row.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { fromNow } from '../schedules/times';
  import Avatar from './avatar/Avatar.svelte';

  const { rows }: { rows: AgentRow[] } = $props();
  const computer = useComputer();
  const { agents, inbox } = computer;

  function describe({ id, summary, enabled }: AgentRow) {
    const next = Math.min(...agents.schedulesOf(id).flatMap(({ next_run_at }) => next_run_at ?? []));
    const when = enabled && Number.isFinite(next) && ta.runs(fromNow(next * 1000, tab.now));
    return [when, summary].filter(Boolean).join(' · ');
  }
</script>

<div class="card">
  {#each rows as agent (agent.id)}
    {const asked = $derived(inbox.questions.filter((question) => question.agent === agent.id).length)}
    <Row title={agent.name} href={computer.link('agent', { id: agent.id })}>
      {#snippet lead()}<Avatar {agent} />{/snippet}
      {#snippet detail()}<span class="lines">{agent.problem ?? agent.held ?? describe(agent)}</span>{/snippet}
      {#if asked}<span class="badge" role="img" aria-label={ta.openQuestions(asked)}>{asked}</span>{/if}
      {#if agent.problem}
        <span class="tag danger">{ta.broken}</span>
      {:else if !agent.enabled}
        <span class="tag">{ta.off}</span>
      {:else if agent.held}
        <span class="tag warn">{ta.held}</span>
      {/if}
      {#if agent.busy}<Spinner label={ta.working} size={14} />{/if}
    </Row>
  {/each}
</div>
