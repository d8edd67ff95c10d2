<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Source from '../files/Source.svelte';
  import { useConversation } from './conversation.svelte';
  import ToolResultView from './ToolResultView.svelte';
  import { readResult } from './tools';

  const { title, outputId, onclose }: { title: string; outputId: string; onclose(): void } = $props();
  const conversation = useConversation();
  const output = new Query(useComputer().connection, () => conversation.readOutput(outputId));
</script>

<Sheet {title} large {onclose}>
  <Loaded query={output}>
    {#snippet children({ text, truncated })}
      {const result = $derived(readResult(text))}
      <div class="card">
        {#if result.text}<Source text={result.text} />{:else}<ToolResultView {result} />{/if}
      </div>
      {#if truncated}<Notice>{t.truncated}</Notice>{/if}
    {/snippet}
  </Loaded>
</Sheet>
