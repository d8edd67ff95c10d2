<!-- @component Cards for agents' open questions. Their code is fetched when there is one. -->
<script lang="ts">
  import type { AgentQuestion } from '../../protocol';
  import Lazy from '../../ui/Lazy.svelte';

  const { questions, withOrigin }: { questions: AgentQuestion[]; withOrigin?: boolean } = $props();
</script>

{#if questions.length}
  <Lazy load={() => import('./OpenQuestion.svelte')}>
    {#snippet children({ default: OpenQuestion })}
      {#each questions as question (question.id)}<OpenQuestion {question} {withOrigin} />{/each}
    {/snippet}
  </Lazy>
{/if}
