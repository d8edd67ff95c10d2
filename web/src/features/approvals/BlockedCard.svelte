<script lang="ts">
  import { TriangleAlert } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';
  import CallView from './CallView.svelte';

  const { session, calls }: { session: string; calls: { name: string; summary: string }[] } = $props();
  const { connection } = useComputer();
</script>

<AskCard icon={TriangleAlert} title={t.uncertainTitle}>
  {#each calls as call, index (index)}<CallView {session} call={{ ...call, arguments: '' }} />{/each}
  <p class="note">{t.uncertainText}</p>
  {#snippet answers()}
    <Button kind="primary" onclick={() => attempt(() => connection.call('ack_interrupted', { session }))}>
      {t.goOn}
    </Button>
  {/snippet}
</AskCard>
