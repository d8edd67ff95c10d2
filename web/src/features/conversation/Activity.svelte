<!-- @component The agent's plan, subagents and background tasks, each behind one small button. -->
<script lang="ts">
  import { Activity, Bot, Circle, CircleCheck, CircleDot, ListChecks } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { EngineInfo } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useConversation } from './conversation.svelte';
  import Subagents from './Subagents.svelte';
  import Tasks from './Tasks.svelte';

  const { engine }: { engine?: EngineInfo } = $props();
  const { facts } = useConversation();
  const plan = $derived(facts.latest('plan')?.plan ?? []);
  const done = $derived(plan.filter(({ status }) => status === 'completed').length);
  const runs = $derived(facts.latest('agent_runs'));
  const agents = $derived([...(runs?.agents ?? []), ...(runs?.workflows.flatMap(({ agents }) => agents) ?? [])]);
  const tasks = $derived(facts.latest('background_tasks')?.tasks ?? []);
  let open = $state<'plan' | 'agents' | 'tasks'>();
  const onclose = () => (open = undefined);
</script>

{#if plan.length || agents.length || tasks.length}
  <div class="row">
    {#if plan.length}
      <Button small icon={ListChecks} onclick={() => (open = 'plan')}>{t.plan} {done}/{plan.length}</Button>
    {/if}
    {#if agents.length}
      <Button small icon={Bot} onclick={() => (open = 'agents')}>{t.subagents} {agents.length}</Button>
    {/if}
    {#if tasks.length}
      <Button small icon={Activity} onclick={() => (open = 'tasks')}>{t.tasks} {tasks.length}</Button>
    {/if}
  </div>
{/if}

{#if open === 'plan'}
  <Sheet title={t.plan} {onclose}>
    <ol class="stack">
      {#each plan as { step, status }, index (index)}
        <li class={status}>
          <span role="img" aria-label={t.progress[status] ?? status}>
            <Icon icon={status === 'completed' ? CircleCheck : status === 'in_progress' ? CircleDot : Circle} />
          </span>
          {step}
        </li>
      {/each}
    </ol>
  </Sheet>
{:else if open === 'agents'}
  <Subagents {agents} {onclose} />
{:else if open === 'tasks'}
  <Tasks {tasks} canStop={Boolean(engine?.ops.includes('stop_task'))} {onclose} />
{/if}

<style>
  .row {
    flex-wrap: wrap;
    gap: 6px;
  }
  ol {
    padding: 0 4px 8px;
  }
  li {
    display: flex;
    gap: 12px;
  }
  span {
    padding-top: 3px;
    color: var(--accent);
  }
  .completed,
  .pending span {
    color: var(--muted);
  }
  .in_progress {
    font-weight: 550;
  }
</style>
