<!-- @component One line of a list, inside a `.card`. It is a link, a button or plain, by what it is given. -->
<script lang="ts">
  import { Check, type IconNode } from 'lucide';
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';

  interface Props {
    title: string;
    detail?: string | Snippet;
    icon?: IconNode;
    /** Shown in place of an icon. */
    lead?: Snippet;
    href?: string;
    onclick?(): void;
    /** Set on the rows of a picker. */
    selected?: boolean;
    disabled?: boolean;
    danger?: boolean;
    /** Shown at the end of the line. */
    children?: Snippet;
    /** A control of its own beside the line. */
    action?: Snippet;
  }

  const { title, detail, icon, lead, href, onclick, selected, disabled, danger, children, action }: Props = $props();
</script>

{#snippet content()}
  {@render lead?.()}
  {#if icon}<span class="icon"><Icon {icon} /></span>{/if}
  <span class="grow">
    <span class="title clip">{title}</span>
    {#if detail}<span class="detail">
        {#if typeof detail === 'string'}{detail}{:else}{@render detail()}{/if}
      </span>{/if}
  </span>
  {@render children?.()}
  {#if selected}<span class="check"><Icon icon={Check} /></span>{/if}
{/snippet}

<div class={['item', { danger, active: (href || onclick) && !disabled }]}>
  {#if href}
    <a class="line" {href} {onclick}>{@render content()}</a>
  {:else if onclick}
    <button class="line" type="button" aria-pressed={selected} {disabled} {onclick}>{@render content()}</button>
  {:else}
    <div class="line">{@render content()}</div>
  {/if}
  {#if action}<span class="row action">{@render action()}</span>{/if}
</div>

<style>
  .item {
    display: flex;
  }
  .item:not(:first-child) {
    border-top: 1px solid var(--line);
  }
  .line {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 12px;
    min-width: 0;
    min-height: calc(var(--tap) + 6px);
    padding: 8px 14px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }
  .line:not(:last-child) {
    padding-right: 4px;
  }
  .title,
  .detail {
    display: block;
  }
  .detail {
    color: var(--muted);
    font-size: calc(var(--text-s) - 1px);
    line-height: 1.35;
    overflow-wrap: anywhere;
  }
  .icon {
    color: var(--muted);
  }
  .check {
    color: var(--accent);
  }
  .danger,
  .danger .icon {
    color: var(--danger);
  }
  .action {
    gap: 2px;
    padding-right: 6px;
  }
  .active:active {
    background: var(--hover);
  }
  @media (hover: hover) {
    .active:hover {
      background: var(--hover);
    }
  }
</style>
