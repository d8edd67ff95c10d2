<!-- @component The terminal in place of the conversation, and the way back. -->
<script lang="ts">
  import { MessageCircle } from 'lucide';
  import { untrack } from 'svelte';
  import { te } from '../../i18n/engine';
  import { touch } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import KeyRow from '../terminal/KeyRow.svelte';
  import Screen from '../terminal/Screen.svelte';
  import type { Tui } from './tui.svelte';

  const props: { tui: Tui; engine: string } = $props();
  const tui = untrack(() => props.tui);
  const { shell } = tui;
  const { facts } = useConversation();
  /** A program that failed stays on screen, with its last words. */
  const failure = $derived(shell.ended?.cause === 'exited' && !tui.leaving && Number(shell.ended.detail));

  $effect(() => {
    if (shell.ended && !failure && facts.latest('surface')?.surface !== 'tui') tui.drop();
  });
</script>

<div class="row bar">
  <p class="grow note clip" role="status">
    {failure ? te.terminalFailed(`${failure}`) : te.inTerminal(engineName(props.engine))}
  </p>
  <Button
    small
    icon={MessageCircle}
    title={te.backToChatHint}
    busy={tui.leaving}
    data-terminal-exit
    onclick={() => tui.leave()}
  >
    {te.backToChat}
  </Button>
</div>
<Screen {shell} show={(element) => tui.show(element)} />
{#if touch.current && !shell.ended}<KeyRow {shell} />{/if}

<style>
  .bar {
    flex: none;
    padding: 6px 12px 6px var(--gutter);
  }
</style>
