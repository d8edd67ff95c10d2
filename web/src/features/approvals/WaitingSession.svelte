<!-- @component A session that stands still, with its cards, so that they can be answered without opening it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { SessionRow } from '../../protocol';
  import { useComputer } from '../computers/computer.svelte';
  import SessionList from '../sessions/SessionList.svelte';
  import Requests from './Requests.svelte';

  const { row }: { row: SessionRow } = $props();
  const conversation = useComputer().conversations.open(untrack(() => row.session));
  const { facts } = conversation;
  conversation.watchWhileShown();
</script>

{#if facts.approvals.length}
  <Requests session={conversation.id} {facts} withSession />
{:else}
  <SessionList rows={[row]} withProject />
{/if}
