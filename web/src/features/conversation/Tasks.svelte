<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { BackgroundTask } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from './conversation.svelte';
  import Output from './Output.svelte';
  import { plainOutput } from './tools';

  const { tasks, canStop, onclose }: { tasks: BackgroundTask[]; canStop: boolean; onclose(): void } = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  const output = $derived(facts.latest('task_output'));
  const progress = $derived(facts.latest('task_progress'));

  const ask = (op: 'task_output' | 'stop_task', task_id: string) =>
    attempt(() => connection.call(op, { session, task_id }));
</script>

<Sheet title={t.tasks} {onclose}>
  {#each tasks as { id, description } (id)}
    <div class="card">
      <Row title={description} detail={progress?.task_id === id ? progress.message : t.state.running}>
        {#snippet action()}
          <Button small kind="quiet" onclick={() => ask('task_output', id)}>{t.output}</Button>
          {#if canStop}<Button small kind="quiet" onclick={() => ask('stop_task', id)}>{t.stop}</Button>{/if}
        {/snippet}
      </Row>
      {#if output?.task_id === id}<Output text={output.error ?? (plainOutput(output.output) || t.noOutput)} live />{/if}
    </div>
  {:else}
    <p class="note">{t.noTasks}</p>
  {/each}
</Sheet>
