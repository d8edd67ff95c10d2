<!-- @component Stands in for a conversation while a hit is looked for in it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { go, route } from '../../app/router.svelte';
  import { causeOf } from '../../lib/format';
  import { Offline } from '../../link/errors';
  import Loaded from '../../ui/Loaded.svelte';
  import { toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Found } from '../conversation/scroller.svelte';
  import { marking, seek } from './seek';

  const { onfound }: { onfound(found: Found): void } = $props();
  const computer = useComputer();
  const conversation = useConversation();

  async function find(before: string, signal: AbortSignal) {
    try {
      const entry = await seek(computer.connection, conversation, before, signal);
      if (entry) onfound({ entry: Object.assign(entry, { expanded: true }), mark: marking(route.params.words ?? '') });
    } catch (error) {
      if (error instanceof Offline) return;
      toast(causeOf(error));
    }
    if (!signal.aborted) go(computer.link('session', { id: conversation.id }), { replace: true });
  }

  $effect(() => {
    const { at } = route.params;
    if (!at || !computer.connection.online) return;
    const seeking = new AbortController();
    untrack(() => void find(at, seeking.signal));
    return () => seeking.abort();
  });
</script>

<Loaded query={{}}><span></span></Loaded>
