<script lang="ts">
  import type { EngineInfo } from '../../protocol';
  import Lazy from '../../ui/Lazy.svelte';
  import { useViews } from './views.svelte';

  const { engine }: { engine: EngineInfo } = $props();
  const views = useViews();
  const { open } = $derived(views);
  const onclose = () => (views.open = undefined);
</script>

{#if open === 'tui'}
  <Lazy quiet load={() => import('../tui/TuiStart.svelte')}>
    {#snippet children({ default: TuiStart })}<TuiStart {onclose} />{/snippet}
  </Lazy>
{:else if open === 'mcp'}
  <Lazy quiet load={() => import('../mcp/McpSheet.svelte')}>
    {#snippet children({ default: McpSheet })}<McpSheet {engine} {onclose} />{/snippet}
  </Lazy>
{:else if open}
  <Lazy quiet load={() => import('../branches/BranchesSheet.svelte')}>
    {#snippet children({ default: BranchesSheet })}<BranchesSheet kind={open} {onclose} />{/snippet}
  </Lazy>
{/if}
