<!-- @component A screen's heading, which takes the focus when the screen opens. `back` shows where there is no sidebar. -->
<script lang="ts">
  import { ChevronLeft } from 'lucide';
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import { wide } from '../lib/environment.svelte';
  import Button from './Button.svelte';

  interface Props {
    title: string;
    detail?: string;
    back: string;
    /** How many things wait for the user behind `back`. */
    elsewhere?: number;
    /** A picture before the title. */
    lead?: Snippet;
    children?: Snippet;
  }

  const { title, detail, back, elsewhere, lead, children }: Props = $props();

  function announce(heading: HTMLElement) {
    if (document.activeElement === document.body) heading.focus();
  }
</script>

<header class={{ wide: wide.current }}>
  {#if !wide.current}
    <Button icon={ChevronLeft} label={t.back} href={back} />
    {#if elsewhere}<span class="dot" role="img" aria-label={t.waitingElsewhere(elsewhere)}></span>{/if}
  {/if}
  <div class="row lead">{@render lead?.()}</div>
  <div class="grow">
    <h1 class="clip" tabindex="-1" {@attach announce}>{title}</h1>
    {#if detail}<p class="clip">{detail}</p>{/if}
  </div>
  {@render children?.()}
</header>

<style>
  header {
    position: relative;
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    height: var(--bar);
    padding: 0 6px 0 4px;
    border-bottom: 1px solid var(--line);
    line-height: 1.3;
  }
  .wide {
    padding: 0 12px 0 20px;
  }
  .lead > :global(*) {
    margin-right: 8px;
  }
  .dot {
    position: absolute;
    top: 13px;
    left: 30px;
    width: 8px;
    height: 8px;
    border-radius: 50%;
    background: var(--attention);
    pointer-events: none;
  }
  p {
    color: var(--muted);
    font-size: var(--text-xs);
  }
</style>
