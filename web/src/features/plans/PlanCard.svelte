<!-- @component Asks for the answer to the plan above it. -->
<script lang="ts">
  import { ListChecks } from 'lucide';
  import { untrack } from 'svelte';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { Kept } from '../../lib/kept.svelte';
  import type { ApprovalMode, ApprovePlan } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Picker from '../../ui/Picker.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import AskCard from '../approvals/AskCard.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Plan } from '../conversation/entry.svelte';

  const MODES: ApprovalMode[] = ['manual', 'auto-edit', 'auto', 'full-access'];
  const { plan }: { plan: Plan } = $props();
  const { connection, saved } = useComputer();
  const { id: session } = useConversation();
  const feedback = new Kept<string>(`${saved.id}.plan.${session}`);
  const id = untrack(() => plan.id);
  let mode = $state<ApprovalMode>('auto-edit');
  let open = $state<'mode' | 'feedback'>();
  let busy = $state(false);
  const onclose = () => (open = undefined);

  async function answer(answer: Omit<ApprovePlan, 'session' | 'plan'>) {
    busy = true;
    busy = await attempt(() => connection.call('approve_plan', { session, plan: id, ...answer }));
    if (busy) feedback.value = open = undefined;
  }
</script>

<AskCard icon={ListChecks} title={t.ask.plan}>
  <p class="clip aside" dir="auto">{plan.title}</p>
  <div class="card"><ValueRow title={te.carryOutIn} value={t.modes[mode]} onclick={() => (open = 'mode')} /></div>
  {#snippet answers()}
    <Button disabled={busy} aria-haspopup="dialog" onclick={() => (open = 'feedback')}>{te.revise}</Button>
    <Button kind="primary" disabled={busy} onclick={() => answer({ decision: 'approve', mode })}>{te.approve}</Button>
  {/snippet}
</AskCard>

{#if open === 'mode'}
  <Picker
    title={te.carryOutIn}
    options={MODES.map((value) => ({ value, title: t.modes[value], detail: t.modeDetails[value] }))}
    current={mode}
    onpick={(picked) => (mode = picked)}
    {onclose}
  />
{:else if open === 'feedback'}
  <Sheet title={te.whatToChange} {onclose}>
    <textarea
      class="field"
      data-focus
      dir="auto"
      aria-label={te.whatToChange}
      bind:value={() => feedback.value ?? '', (text) => (feedback.value = text || undefined)}></textarea>
    {#snippet footer()}
      <Button
        kind="primary"
        disabled={busy || !feedback.value?.trim()}
        onclick={() => answer({ decision: 'revise', feedback: feedback.value })}
      >
        {te.sendBack}
      </Button>
    {/snippet}
  </Sheet>
{/if}
