<!-- @component A button or, with `href`, a link that looks like one. With `label` and no content it shows only its icon. -->
<script lang="ts">
  import type { IconNode } from 'lucide';
  import type { Snippet } from 'svelte';
  import type { HTMLAttributes } from 'svelte/elements';
  import { t } from '../i18n/index.svelte';
  import Icon from './Icon.svelte';
  import Spinner from './Spinner.svelte';

  interface Props extends HTMLAttributes<HTMLElement> {
    kind?: 'primary' | 'outline' | 'quiet' | 'danger';
    icon?: IconNode;
    label?: string;
    href?: string;
    type?: 'button' | 'submit';
    /** The id of the form that it submits, from outside it. */
    form?: string;
    small?: boolean;
    disabled?: boolean;
    /** Shows a spinner in place of the icon. */
    busy?: boolean;
    children?: Snippet;
  }

  const { kind, icon, label, href, type = 'button', small, disabled, busy, children, ...rest }: Props = $props();
  const look = $derived(['button', kind ?? (children ? 'outline' : 'quiet'), { small, round: !children }]);
</script>

{#snippet content()}
  {#if busy}<Spinner label={t.loading} />{:else if icon}<Icon {icon} size={small ? 16 : children ? 18 : 20} />{/if}
  {@render children?.()}
{/snippet}

{#if href}
  <a class={look} {href} aria-label={label} title={label} {...rest}>{@render content()}</a>
{:else}
  <button class={look} {type} {disabled} aria-label={label} title={label} {...rest}>{@render content()}</button>
{/if}

<style>
  .button {
    --size: var(--tap);
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 7px;
    min-height: var(--size);
    padding: 0 16px;
    border-radius: 10px;
    font-size: calc(var(--text) - 1px);
    font-weight: 550;
    white-space: nowrap;
    transition: scale 0.1s;
  }
  .button:active:not(:disabled) {
    scale: 0.97;
  }
  .small {
    --size: calc(var(--tap) - 8px);
    padding: 0 10px;
    border-radius: var(--radius-s);
    font-size: var(--text-s);
  }
  .round {
    width: var(--size);
    padding: 0;
    border-radius: 50%;
  }
  .primary {
    background: var(--accent);
    color: var(--on-accent);
  }
  .outline,
  .danger {
    border: 1px solid var(--line-strong);
    background: var(--raised);
  }
  .danger {
    color: var(--danger);
  }
  .quiet {
    color: var(--muted);
  }
  .quiet[aria-current],
  .quiet[aria-pressed='true'] {
    background: var(--accent-soft);
    color: var(--accent);
  }
  @media (hover: hover) {
    .button:hover:not(:disabled) {
      background-image: linear-gradient(var(--hover) 0 0);
    }
  }
</style>
