<script lang="ts">
  import { Clock, X } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { Action, Decision } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';
  import { questionFor } from './call';
  import CallView from './CallView.svelte';
  import Origin from './Origin.svelte';

  const { action, withSession = false }: { action: Action; withSession?: boolean } = $props();
  const { actions } = useComputer();
  let busy = $state(false);

  async function decide(decision: Decision) {
    busy = true;
    busy = await attempt(() => actions.decide(action, decision));
  }

  async function dismiss(dismissed: Action) {
    if (!(await attempt(() => actions.dismiss(dismissed)))) return;
    toast(t.dismissed, { label: t.undo, run: () => attempt(() => actions.reopen(dismissed)) });
  }
</script>

<AskCard icon={Clock} title={questionFor(action)}>
  {#snippet corner()}<Button small icon={X} label={t.dismiss} onclick={() => dismiss(action)} />{/snippet}
  {#if action.subagent_id}<p class="note aside">{t.bySubagent()}</p>{/if}
  <CallView session={action.session_id} call={action} />
  {#if withSession}<Origin session={action.session_id} at={action.created_at} />{/if}
  {#snippet answers()}
    <Button disabled={busy} onclick={() => decide('deny')}>{t.deny}</Button>
    <Button kind="primary" disabled={busy} onclick={() => decide('allow')}>{t.allow}</Button>
  {/snippet}
</AskCard>
