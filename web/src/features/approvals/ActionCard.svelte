<script lang="ts">
  import { Clock, X } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { Action, Decision } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';
  import { questionFor } from './call';
  import CallView from './CallView.svelte';

  const { action, withSession = false }: { action: Action; withSession?: boolean } = $props();
  const computer = useComputer();
  const { actions } = computer;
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

<AskCard icon={Clock} title={questionFor(action.name)}>
  {#snippet corner()}<Button small icon={X} label={t.dismiss} onclick={() => dismiss(action)} />{/snippet}
  <CallView call={action} />
  {#if withSession}
    <a class="note clip" href={computer.link('session', { id: action.session_id })}>
      <u>{computer.sessions.get(action.session_id)?.title ?? t.untitled}</u> · {ago(action.created_at, tab.now)}
    </a>
  {/if}
  {#snippet answers()}
    <Button disabled={busy} onclick={() => decide('deny')}>{t.deny}</Button>
    <Button kind="primary" disabled={busy} onclick={() => decide('allow')}>{t.allow}</Button>
  {/snippet}
</AskCard>

<style>
  a {
    padding: 2px;
    outline-offset: -2px;
  }
  u {
    text-decoration-color: var(--line-strong);
    text-underline-offset: 3px;
  }
</style>
