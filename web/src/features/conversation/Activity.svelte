<!-- @component The agent's plan, subagents and background tasks, each behind one small button. -->
<script lang="ts">
  import { Activity, Bot, ListChecks } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { EngineInfo } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useConversation } from './conversation.svelte';
  import PlanSteps from './PlanSteps.svelte';
  import { useViews } from './views.svelte';

  const { engine }: { engine?: EngineInfo } = $props();
  const { facts } = useConversation();
  const views = useViews();
  const plan = $derived(facts.latest('plan')?.plan ?? []);
  const done = $derived(plan.filter(({ status }) => status === 'completed').length);
  const agents = $derived(facts.subagents);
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
      <Button small icon={Activity} onclick={() => (open = 'tasks')}>{t.tasksInShort} {tasks.length}</Button>
    {/if}
  </div>
{/if}

{#if open === 'plan'}
  <Sheet title={t.plan} {onclose}>
    <div class="card"><PlanSteps steps={plan} /></div>
  </Sheet>
{:else if open === 'agents' || views.trace}
  <Lazy quiet load={() => import('./Subagents.svelte')}>
    {#snippet children({ default: Subagents })}<Subagents {agents} {onclose} />{/snippet}
  </Lazy>
{:else if open === 'tasks'}
  <Lazy quiet load={() => import('./Tasks.svelte')}>
    {#snippet children({ default: Tasks })}<Tasks
        {tasks}
        canStop={Boolean(engine?.ops.includes('stop_task'))}
        {onclose}
      />{/snippet}
  </Lazy>
{/if}

<style>
  .row {
    flex-wrap: wrap;
    gap: 6px;
  }
</style>
