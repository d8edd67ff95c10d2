<!-- @component The box for the next cell. What is typed outlasts a reload. -->
<script lang="ts">
  import { Play } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import { route } from '../../app/router.svelte';
  import { randomId } from '../../lib/bytes';
  import { touch } from '../../lib/environment.svelte';
  import { isComposing } from '../../lib/keys';
  import { Kept } from '../../lib/kept.svelte';
  import type { Cell, Language } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { isOpen, LANGUAGES } from './cell';
  import KernelNotice from './KernelNotice.svelte';
  import { useNotebook } from './notebook.svelte';
  import { runCell } from './run';

  const { onrun }: { onrun(): void } = $props();
  const { connection, saved } = useComputer();
  const notebook = useNotebook();
  /** The key changes with the code, so a cell whose reply was lost in a reload does not run twice. */
  const draft = new Kept<{ language: Language; code: string; dedupe_key: string }>(
    `${saved.id}.cell.${notebook.session}`,
  );
  let chosen = $state<Language>();
  const language = $derived(draft.value?.language ?? chosen ?? notebook.cells.at(-1)?.language ?? 'python');
  const code = $derived(draft.value?.code ?? '');
  const kernel = $derived(notebook.kernel(language));
  let box = $state<HTMLTextAreaElement>();
  let sending = $state(false);
  const canRun = $derived(Boolean(code.trim()) && !sending);

  function write(code: string, to = language) {
    chosen = to;
    draft.value = code ? { language: to, code, dedupe_key: randomId() } : undefined;
  }

  /** Takes up a cell's code, after whatever is being written. */
  export function take(cell: Cell) {
    write([code, cell.code].filter(Boolean).join('\n'), cell.language);
    box?.focus();
  }

  async function run() {
    const sent = draft.value;
    if (!sent || !canRun) return;
    sending = true;
    const accepted = await attempt(() => runCell(connection, { session: notebook.session, ...sent }));
    sending = false;
    if (!accepted) return;
    if (code.startsWith(sent.code)) write(code.slice(sent.code.length));
    onrun();
  }

  /** Starts a line as deep as this one, or deeper if this one opens a block. */
  function indent({ value, selectionStart }: HTMLTextAreaElement) {
    const line = value.slice(0, selectionStart).split('\n').at(-1) ?? '';
    const step = /[:{([]\s*$/.test(line) ? ' '.repeat(language === 'r' ? 2 : 4) : '';
    // Unlike setting the value, this can be undone.
    return document.execCommand('insertText', false, `\n${/^\s*/.exec(line)?.[0]}${step}`);
  }

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
    if (isComposing(event)) return;
    const own = notebook.cells.filter(({ author }) => author === 'user');
    const [open, latest] = [own.find(isOpen), own.at(-1)];
    // A phone's keyboard holds Shift by itself at the start of a line.
    const runs = event.metaKey || event.ctrlKey || (event.shiftKey && !touch.current);
    if (event.key === 'Enter' && runs) void run();
    else if (event.key === 'Escape' && open) void attempt(() => notebook.interrupt(open));
    else if (event.key === 'ArrowUp' && !code && latest) take(latest);
    else if (event.key !== 'Enter' || !indent(event.currentTarget)) return;
    event.preventDefault();
  }

  $effect(() => {
    if (!touch.current && !route.params.cell) box?.focus();
  });
</script>

<div class="stack measure editor">
  <KernelNotice {language} />
  <div class="box">
    <textarea
      bind:this={box}
      bind:value={() => code, (code) => write(code)}
      class="mono"
      rows={Math.max(2, code.split('\n').length)}
      dir="ltr"
      wrap="off"
      spellcheck="false"
      autocapitalize="off"
      autocomplete="off"
      {...{ autocorrect: 'off' }}
      aria-label={tn.code}
      placeholder={tn.codeIn(LANGUAGES[language])}
      {onkeydown}></textarea>
    <div class="row">
      <Segmented
        label={t.language}
        options={Object.entries(LANGUAGES) as [Language, string][]}
        value={language}
        onchange={(language) => write(code, language)}
      />
      <span class="grow clip note">{kernel && tn.states[kernel.state]}</span>
      {#if !touch.current}<kbd class="note">{tn.runKeys}</kbd>{/if}
      <!-- Keeping the focus in the text keeps a phone's keyboard, and so the button, where they are. -->
      <Button
        kind="primary"
        icon={Play}
        disabled={!canRun}
        busy={sending}
        onmousedown={(event) => event.preventDefault()}
        onclick={run}
      >
        {tn.run}
      </Button>
    </div>
  </div>
</div>

<style>
  .editor {
    flex: none;
    gap: 8px;
    padding: 0 10px max(10px, var(--safe-bottom));
  }
  @media (min-width: 860px) {
    .editor {
      padding-bottom: max(16px, var(--safe-bottom));
    }
  }
  .box {
    border: 1px solid var(--line-strong);
    border-radius: 16px;
    background: var(--raised);
    box-shadow: var(--shadow);
  }
  .box:has(textarea:focus) {
    border-color: color-mix(in srgb, var(--accent) 65%, var(--line));
  }
  textarea {
    display: block;
    width: 100%;
    max-height: calc(var(--view-height) * 0.32);
    padding: 12px 14px 2px;
    outline: none;
    resize: none;
  }
  /* An iPhone zooms in on anything smaller. */
  @media (pointer: coarse) {
    textarea {
      font-size: 1rem;
    }
  }
  .row {
    gap: 10px;
    padding: 0 6px 6px;
  }
  .note {
    font: var(--text-xs) var(--sans);
  }
</style>
