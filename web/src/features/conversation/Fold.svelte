<!-- @component One quiet line about a step of the work, which unfolds. -->
<script lang="ts">
  import { ChevronRight, type IconNode } from 'lucide';
  import type { Snippet } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import type { Entry } from './entry.svelte';

  interface Props {
    entry: Entry;
    icon: IconNode;
    title: string;
    subject?: string;
    /** Whether the subject is a sentence, and not a command or a path. */
    prose?: boolean;
    /** Whether it is unfolded until the user says otherwise. */
    open?: boolean;
    mark?: Snippet;
    children: Snippet;
  }

  const { entry, icon, title, subject, prose, open = false, mark, children }: Props = $props();
  const expanded = $derived(entry.expanded ?? open);
</script>

<button class="row" aria-expanded={expanded} onclick={() => Object.assign(entry, { expanded: !expanded })}>
  {#if entry.live}<Spinner label={t.state.running} />{:else}<Icon {icon} size={16} />{/if}
  <span class="title clip">{title}</span>
  {#if subject}<span class={['subject clip', { mono: !prose }]}>{subject}</span>{/if}
  {@render mark?.()}
  <span class="chevron"><Icon icon={ChevronRight} size={14} /></span>
</button>
{#if expanded}<div class="body">{@render children()}</div>{/if}

<style>
  button {
    max-width: 100%;
    min-height: calc(var(--tap) - 8px);
    border-radius: var(--radius-s);
    color: var(--muted);
    font-size: var(--text-s);
  }
  .title {
    flex: none;
    max-width: 200px;
  }
  .subject {
    color: var(--ink);
  }
  .chevron {
    margin-left: -3px;
    transition: rotate 0.15s;
  }
  [aria-expanded='true'] .chevron {
    rotate: 90deg;
  }
  .body {
    padding-block: 2px 8px;
  }
</style>
