<!-- @component Moves the conversation at once, or after asking if that would stop some work. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { te } from '../../i18n/engine';
  import Confirm from '../../ui/Confirm.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { Tui } from './tui.svelte';

  const { onclose }: { onclose(): void } = $props();
  const computer = useComputer();
  const { id: session, facts } = useConversation();
  const { running } = facts;
  const busy = running || Boolean(facts.latest('background_tasks')?.tasks.length);
  const move = () => new Tui(computer, session, busy);

  onMount(() => {
    if (busy) return;
    move();
    onclose();
  });
</script>

{#if busy}
  <Confirm
    title={running ? te.stopTurnTitle : te.stopTasksTitle}
    text={te.stopText}
    action={te.stopAndMove}
    onconfirm={move}
    {onclose}
  />
{/if}
