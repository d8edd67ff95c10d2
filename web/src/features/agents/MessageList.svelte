<!-- @component Messages to an agent, and what became of each. -->
<script lang="ts">
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { MessageRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { describeDelivery } from './delivery';

  const TONES = { pending: 'warn', undeliverable: 'danger', delivered: undefined } as const;
  const { messages }: { messages: MessageRow[] } = $props();
  const computer = useComputer();
  const read = ({ from, body }: MessageRow) => describeDelivery({ from, body }, computer.agents);
  let openId = $state<string>();
  const open = $derived(messages.find(({ id }) => id === openId));
</script>

<div class="card">
  {#each messages as message (message.id)}
    {const { icon, sender, text } = $derived(read(message))}
    <Row
      {icon}
      title={text.slice(0, 200)}
      detail={[sender, ago(message.at, tab.now), message.reason].filter(Boolean).join(' · ')}
      onclick={() => (openId = message.id)}
    >
      <span class={['tag', TONES[message.status]]}>{ta.messageStatus[message.status]}</span>
    </Row>
  {/each}
</div>

{#if open}
  {const { sender, about, text } = $derived(read(open))}
  <Sheet title={sender} onclose={() => (openId = undefined)}>
    {#if open.reason}<Notice tone={TONES[open.status]}>{open.reason}</Notice>{/if}
    {#if about}<p class="note">{about}</p>{/if}
    <p dir="auto">{text}</p>
    <div class="row">
      <p class="note grow">{ta.messageStatus[open.status]} · {ago(open.settled_at ?? open.at, tab.now)}</p>
      <CopyButton {text} />
    </div>
    {#if open.session}<Button href={computer.link('session', { id: open.session })}>{ta.openSession}</Button>{/if}
  </Sheet>
{/if}

<style>
  p {
    padding-inline: 4px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
