<!-- @component Asks to confirm the gate's step, under the reply that answers it. What is in the message box goes along. -->
<script lang="ts">
  import { ListChecks, MessageCircleQuestionMark } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import type { Gate, RequirementRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import AskCard from '../approvals/AskCard.svelte';
  import { handOver, inWords } from '../composer/handOver';
  import { useComputer } from '../computers/computer.svelte';
  import { lang, MODES } from './rows';
  import Steps from './Steps.svelte';

  const { row, gate, inSession }: { row: RequirementRow; gate: Gate; inSession?: boolean } = $props();
  const computer = useComputer();
  const draft = $derived(computer.drafts.of(gate.session));
  const understanding = $derived(gate.stage === 'understand');
  const plansNext = $derived(understanding && gate.plan);
  let busy = $state(false);

  async function confirm() {
    const step = { requirement: row.id, stage: gate.stage, lang: lang() };
    busy = true;
    await attempt(() =>
      handOver(draft, (message) =>
        computer.connection.call('requirement_confirm', { ...step, text: inWords(message) || undefined }),
      ),
    );
    busy = false;
  }
</script>

<AskCard
  icon={understanding ? MessageCircleQuestionMark : ListChecks}
  title={understanding ? tr.understood : t.ask.plan}
>
  {#snippet corner()}
    {#if inSession}<Button small kind="quiet" href={computer.link('requirement', { id: row.id })}>{row.id}</Button>{/if}
  {/snippet}
  {#if inSession}<Steps {row} />{/if}
  <p class="note">
    {plansNext ? tr.thenPlans : tr.thenWorks(t.modes[MODES[gate.mode]])}
    {#if !draft.isEmpty}{tr.withWords}{/if}
  </p>
  {#snippet answers()}
    <Button kind="primary" disabled={busy || draft.isUploading} onclick={confirm}>
      {plansNext ? tr.toPlan : tr.toWork}
    </Button>
  {/snippet}
</AskCard>

<style>
  p {
    padding-inline: 2px;
  }
</style>
