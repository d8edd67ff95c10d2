<!-- @component The way on from a turn that paused because the pinned requests no longer fit. -->
<script lang="ts">
  import { Pin } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';

  const { session, onmodel }: { session: string; onmodel(): void } = $props();
  const { connection, drafts } = useComputer();

  async function release() {
    const draft = drafts.of(session);
    if (await attempt(() => connection.call('command', { session, input: '/unpin' }))) draft.text ||= t.goOn;
  }
</script>

<AskCard icon={Pin} title={te.pausedTitle}>
  <p class="note aside">{te.pausedText}</p>
  {#snippet answers()}
    <Button aria-haspopup="dialog" onclick={onmodel}>{t.model}…</Button>
    <Button kind="primary" onclick={release}>{te.release}</Button>
  {/snippet}
</AskCard>
