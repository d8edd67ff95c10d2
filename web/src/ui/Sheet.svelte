<!-- @component A modal that rises from the bottom of a phone and floats at a desk. It is open while it is mounted. -->
<script lang="ts">
  import { X } from 'lucide';
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';
  import Toasts from './Toasts.svelte';

  interface Props {
    title: string;
    large?: boolean;
    onclose(): void;
    children: Snippet;
    footer?: Snippet;
  }

  const { title, large, onclose, children, footer }: Props = $props();
  const id = $props.id();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    (dialog.querySelector<HTMLElement>('[data-focus]') ?? dialog).focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }
</script>

<dialog
  class={{ large }}
  tabindex="-1"
  aria-labelledby={id}
  {onclose}
  onclick={(event) => event.target === event.currentTarget && onclose()}
  {@attach open}
>
  <div class="sheet">
    <div class="row head">
      <h2 {id} class="grow clip">{title}</h2>
      <Button icon={X} label={t.close} onclick={onclose} />
    </div>
    <div class="body stack">{@render children()}</div>
    {#if footer}<div class="row foot">{@render footer()}</div>{/if}
  </div>
  <Toasts />
</dialog>

<style>
  dialog {
    inset: var(--view-top) 0 auto;
    display: flex;
    align-items: end;
    justify-content: center;
    width: 100%;
    max-width: none;
    height: var(--view-height);
    max-height: none;
    padding: 0;
    overflow: hidden;
    border: 0;
    background: #00000059;
    color: var(--ink);
    animation: appear 0.15s;
  }
  dialog::backdrop {
    background: none;
  }
  .sheet {
    display: flex;
    flex-direction: column;
    width: 100%;
    max-height: 90%;
    padding-bottom: var(--safe-bottom);
    border-radius: var(--radius-l) var(--radius-l) 0 0;
    background: var(--page);
    box-shadow: var(--shadow-high);
    animation: rise 0.22s cubic-bezier(0.2, 0.8, 0.2, 1);
  }
  .head {
    padding: 10px 10px 6px 20px;
    font-size: var(--text-l);
  }
  .body {
    position: relative;
    padding: 4px var(--gutter) var(--gutter);
    overflow-y: auto;
    overscroll-behavior: contain;
  }
  .body > :global(*) {
    flex: none;
  }
  .foot {
    padding: 4px var(--gutter) var(--gutter);
  }
  .foot > :global(*) {
    flex: 1;
  }
  @media (min-width: 600px) {
    dialog {
      align-items: center;
    }
    .sheet {
      width: 460px;
      max-height: 82%;
      border: 1px solid var(--line);
      border-radius: var(--radius-l);
    }
    .large .sheet {
      width: min(860px, 94%);
    }
  }
  @keyframes appear {
    from {
      opacity: 0;
    }
  }
  @keyframes rise {
    from {
      translate: 0 24px;
    }
  }
</style>
