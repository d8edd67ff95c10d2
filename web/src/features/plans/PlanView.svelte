<!-- @component A plan in the conversation, from its first words on. One that is settled folds away. -->
<script lang="ts">
  import { ListChecks } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import type { Entry, Plan } from '../conversation/entry.svelte';
  import Fold from '../conversation/Fold.svelte';
  import Markdown from '../markdown/Markdown.svelte';

  const { entry, plan }: { entry: Entry; plan: Plan } = $props();
  const { title, status } = $derived(plan);
</script>

<Fold {entry} icon={ListChecks} title={t.plan} subject={title} prose open={entry.live || status === 'pending'}>
  {#snippet mark()}<span class={['tag', { warn: status === 'pending' }]}>{te.planStates[status]}</span>{/snippet}
  <div class="card">
    <Markdown text={entry.text} streaming={entry.live} />
    {#if !entry.live}<div class="copy"><CopyButton text={entry.text} label={te.copyPlan} /></div>{/if}
  </div>
</Fold>

<style>
  .card {
    padding: 14px 16px;
  }
  .copy {
    margin: 4px 0 -8px -8px;
  }
</style>
