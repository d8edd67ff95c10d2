<!-- @component The frame of every card that waits for the user. -->
<script lang="ts">
  import type { IconNode } from 'lucide';
  import type { Snippet } from 'svelte';
  import Icon from '../../ui/Icon.svelte';

  interface Props {
    icon: IconNode;
    title: string;
    corner?: Snippet;
    children: Snippet;
    answers: Snippet;
  }

  const { icon, title, corner, children, answers }: Props = $props();

  /** An answered card makes way for the next, which the second half of a double tap would answer unseen. */
  const ignoreRepeat = (event: MouseEvent) => event.detail > 1 && event.stopPropagation();
</script>

<article class="ask card" aria-label={title}>
  <div class="row head">
    <span><Icon {icon} size={17} /></span>
    <h2 class="grow clip">{title}</h2>
    {@render corner?.()}
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <div class="stack body" tabindex="0">{@render children()}</div>
  <div class="row answers" onclickcapture={ignoreRepeat}>{@render answers()}</div>
</article>

<style>
  article {
    display: flex;
    flex-direction: column;
    border-color: color-mix(in srgb, var(--attention) 55%, var(--line));
    border-radius: 16px;
  }
  .head {
    flex: none;
    height: 42px;
    padding: 2px 6px 0 14px;
    font-size: calc(var(--text) - 1px);
  }
  span {
    color: var(--warn);
  }
  .body {
    position: relative;
    gap: 8px;
    max-height: 420px;
    padding-inline: 12px;
    overflow-y: auto;
    outline-offset: -2px;
  }
  .body > :global(*) {
    flex: none;
  }
  .answers {
    justify-content: end;
    padding: 10px 12px 12px;
  }
  .answers > :global(*) {
    flex: 1;
    max-width: 170px;
    padding-inline: 10px;
  }
  @media (min-width: 600px) {
    .answers > :global(*) {
      flex: none;
      min-width: 96px;
    }
  }
</style>
