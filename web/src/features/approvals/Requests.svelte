<!-- @component A card for each of a session's open requests. -->
<script lang="ts">
  import type { ApprovalRequest } from '../../protocol';
  import ApprovalCard from './ApprovalCard.svelte';
  import QuestionCard from './QuestionCard.svelte';

  const { requests, ...card }: { session: string; requests: ApprovalRequest[]; withSession?: boolean } = $props();
</script>

{#each requests as request (request.call_id)}
  {#if request.questions?.length}<QuestionCard {request} {...card} />{:else}<ApprovalCard {request} {...card} />{/if}
{/each}
