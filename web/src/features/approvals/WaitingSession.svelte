<!-- @component A session that stands still, with its cards, so that they can be answered without opening it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { SessionRow } from '../../protocol';
  import { useComputer } from '../computers/computer.svelte';
  import SessionList from '../sessions/SessionList.svelte';
  import Requests from './Requests.svelte';

  const { row }: { row: SessionRow } = $props();
  const conversation = useComputer().conversations.open(untrack(() => row.session));
  const requests = $derived(conversation.facts.approvals);
  conversation.watchWhileShown();
</script>

{#if requests.length}
  <Requests session={conversation.id} {requests} withSession />
{:else}
  <SessionList rows={[row]} withProject />
{/if}
