<!-- @component The keys that a phone's keyboard lacks. Pressing one leaves the focus, and so the keyboard, alone. -->
<script lang="ts">
  import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, ClipboardPaste } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import type { Arrow, Shell } from './shell.svelte';

  const KEYS = { Esc: '\x1b', Tab: '\t', '^C': '\x03' };
  const ARROWS = { left: ArrowLeft, down: ArrowDown, up: ArrowUp, right: ArrowRight };
  const { shell }: { shell: Shell } = $props();

  const paste = () => attempt(async () => shell.paste(await navigator.clipboard.readText()));
</script>

<div role="toolbar" tabindex="-1" aria-label={t.keys} onmousedown={(event) => event.preventDefault()}>
  <button aria-pressed={shell.control} onclick={() => Object.assign(shell, { control: !shell.control })}>Ctrl</button>
  {#each Object.entries(KEYS) as [name, bytes] (name)}<button onclick={() => shell.press(bytes)}>{name}</button>{/each}
  {#each Object.keys(ARROWS) as Arrow[] as arrow (arrow)}
    <button aria-label={t.arrows[arrow]} onclick={() => shell.arrow(arrow)}>
      <Icon icon={ARROWS[arrow]} size={16} />
    </button>
  {/each}
  {#if isSecureContext}<button aria-label={t.paste} onclick={paste}>
      <Icon icon={ClipboardPaste} size={16} />
    </button>{/if}
</div>

<style>
  div {
    display: flex;
    gap: 4px;
    padding: 6px 8px max(8px, var(--safe-bottom));
    background: #141514;
    color: #ebebe7;
  }
  button {
    display: grid;
    flex: 1;
    place-items: center;
    height: 42px;
    border-radius: var(--radius-s);
    background: #2b2d2b;
    font-size: var(--text-s);
  }
  button:active,
  [aria-pressed='true'] {
    background: #72ccae;
    color: #0e211b;
  }
</style>
