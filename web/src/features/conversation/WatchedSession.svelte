<!-- @component Watches a session at once, while its screen may still be loading. -->
<script lang="ts" module>
  /** The screen is large, and Home does not need it. */
  export const loadSessionScreen = () => import('./SessionScreen.svelte');
</script>

<script lang="ts">
  import { untrack } from 'svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { id }: { id: string } = $props();
  const { conversations } = useComputer();
  conversations.open(untrack(() => id)).watchWhileShown();
</script>

<Lazy load={loadSessionScreen}>
  {#snippet children({ default: SessionScreen })}<SessionScreen {id} />{/snippet}
</Lazy>
