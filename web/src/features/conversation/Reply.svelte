<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { useConversation } from './conversation.svelte';
  import type { Entry } from './entry.svelte';

  const { entry }: { entry: Entry } = $props();
  const { transcript, facts, artifacts } = useConversation();
  const endsTurn = $derived.by(() => {
    const { entries } = transcript;
    const next = entries[entries.lastIndexOf(entry) + 1];
    return next ? next.kind === 'user' : !facts.running;
  });
</script>

<!-- One that a search has opened is read from its start. -->
<Markdown text={entry.text} streaming={entry.live} fromEnd={!entry.expanded} />
{#if endsTurn && artifacts.deliveries.length}
  <Lazy quiet load={() => import('../artifacts/TurnDelivery.svelte')}>
    {#snippet children({ default: TurnDelivery })}<TurnDelivery reply={entry} />{/snippet}
  </Lazy>
{/if}
{#if endsTurn || entry.failed}
  <div class="row note">
    <CopyButton text={entry.text} label={t.copyReply} />
    {#if entry.failed}{t.cutOff}{/if}
  </div>
{/if}

<style>
  div {
    gap: 2px;
    margin: 2px 0 -10px -8px;
  }
</style>
