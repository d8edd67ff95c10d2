<script lang="ts">
  import { ArrowUp, Plus, Square } from 'lucide';
  import type { Snippet } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { touch } from '../../lib/environment.svelte';
  import { isComposing } from '../../lib/keys';
  import type { CommandInfo } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Attachments from './Attachments.svelte';
  import CommandMenu from './CommandMenu.svelte';
  import type { Draft } from './drafts.svelte';

  interface Props {
    draft: Draft;
    placeholder: string;
    commands?: CommandInfo[];
    /** The likely next message, which the right arrow key takes up. */
    suggestion?: string;
    /** What goes with the message beside the draft, and is worth sending alone. */
    enclosed?: Snippet;
    onsend(): Promise<unknown>;
    onstop?(): void;
    children: Snippet;
  }

  const { draft, placeholder, commands = [], suggestion, enclosed, onsend, onstop, children }: Props = $props();
  let box = $state<HTMLTextAreaElement>();
  let picker = $state<HTMLInputElement>();
  let menu = $state<CommandMenu>();
  let sending = $state(false);
  const isEmpty = $derived(draft.isEmpty && !enclosed);
  const canSend = $derived(!isEmpty && !draft.isUploading && !sending);

  const write = (text: string) => Object.assign(draft, { text });
  const attach = (files?: FileList | null) => [...(files ?? [])].forEach((file) => draft.attach(file));

  async function send() {
    if (!canSend) return;
    sending = true;
    await onsend();
    sending = false;
  }

  function onkeydown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    if (menu?.handleKey(event)) return event.preventDefault();
    if (event.key === 'ArrowRight' && suggestion && !draft.text) write(suggestion);
    if (event.key === 'Escape') onstop?.();
    const sends = event.metaKey || event.ctrlKey || !(touch.current || event.shiftKey || event.altKey);
    if (event.key !== 'Enter' || !sends) return;
    event.preventDefault();
    void send();
  }

  function onpaste(event: ClipboardEvent) {
    // Text that is copied from a document may come with a picture of itself.
    if (!event.clipboardData?.files.length || event.clipboardData.types.includes('text/rtf')) return;
    event.preventDefault();
    attach(event.clipboardData.files);
  }

  function ondrag(event: DragEvent) {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop') attach(event.dataTransfer.files);
  }

  /** Takes the focus, unless that would bring up a phone's keyboard. */
  export function offerFocus() {
    if (!touch.current) box?.focus();
  }

  $effect(offerFocus);

  $effect(() => {
    void draft.text;
    if (!box || CSS.supports('field-sizing', 'content')) return;
    box.style.height = 'auto';
    box.style.height = `${box.scrollHeight}px`;
  });
</script>

<svelte:window ondragover={ondrag} ondrop={ondrag} />

<div class="measure composer">
  <CommandMenu bind:this={menu} {commands} text={draft.text} onpick={(text) => write(text) && box?.focus()} />
  <div class="box">
    {@render enclosed?.()}
    <Attachments {draft} />
    <textarea
      bind:this={box}
      bind:value={() => draft.text, write}
      rows="1"
      dir="auto"
      aria-label={t.message}
      placeholder={suggestion ?? placeholder}
      {onkeydown}
      {onpaste}></textarea>
    <div class="row">
      <Button icon={Plus} label={t.attach} onclick={() => picker?.click()} />
      {@render children()}
      <span class="grow"></span>
      {#if onstop}<Button kind="outline" icon={Square} label={t.stop} onclick={onstop} data-stop />{/if}
      {#if !onstop || !isEmpty}
        <!-- Keeping the focus in the text keeps a phone's keyboard, and so the button, where they are. -->
        <Button
          kind="primary"
          icon={ArrowUp}
          label={t.send}
          disabled={!canSend}
          busy={sending}
          onmousedown={(event) => event.preventDefault()}
          onclick={send}
        />
      {/if}
    </div>
  </div>
  <input
    bind:this={picker}
    type="file"
    multiple
    hidden
    onchange={({ currentTarget }) => {
      attach(currentTarget.files);
      currentTarget.value = '';
    }}
  />
</div>

<style>
  .composer {
    position: relative;
    flex: none;
    padding: 0 10px max(10px, var(--safe-bottom));
  }
  @media (min-width: 860px) {
    .composer {
      padding-bottom: max(16px, var(--safe-bottom));
    }
  }
  .box {
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-l);
    background: var(--raised);
    box-shadow: var(--shadow);
  }
  .box:has(textarea:focus) {
    border-color: color-mix(in srgb, var(--accent) 65%, var(--line));
  }
  textarea {
    display: block;
    width: 100%;
    max-height: calc(var(--view-height) * 0.28);
    padding: 12px 16px 4px;
    outline: none;
    resize: none;
    field-sizing: content;
  }
  .row {
    gap: 0;
    padding: 0 6px 6px 4px;
  }
  .row > :global([data-stop]:not(:last-child)) {
    margin-right: 6px;
  }
  .row > :global([data-stop] svg) {
    fill: currentColor;
    scale: 0.7;
  }
</style>
