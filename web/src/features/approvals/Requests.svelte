<!-- @component A card for each of a session's open requests. -->
<script lang="ts">
  import Lazy from '../../ui/Lazy.svelte';
  import type { Facts } from '../conversation/facts.svelte';
  import ApprovalCard from './ApprovalCard.svelte';

  const { facts, ...card }: { session: string; facts: Facts; withSession?: boolean } = $props();
  const nameOf = (subagent: string | null) => facts.subagents.find(({ id }) => id === subagent)?.label;
</script>

{#each facts.approvals as request (request.call_id)}
  {#if request.questions?.length}
    <Lazy quiet load={() => import('./QuestionCard.svelte')}>
      {#snippet children({ default: QuestionCard })}<QuestionCard {request} {...card} />{/snippet}
    </Lazy>
  {:else}
    <ApprovalCard {request} subagent={nameOf(request.subagent_id)} {...card} />
  {/if}
{/each}
