<script lang="ts">
  import { CornerDownRight, Pencil, X } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { describeDelivery, readDelivery } from '../agents/delivery';
  import { useComputer } from '../computers/computer.svelte';
  import { readComposed } from '../conversation/composed';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Draft } from './drafts.svelte';
  import { withdraw } from './withdraw';

  const { draft, canSteer }: { draft: Draft; canSteer: boolean } = $props();
  const { agents, connection } = useComputer();
  const { id: session, facts } = useConversation();
  const queue = $derived(facts.latest('pending_messages'));

  /** By its id, since the queue may have moved on by the time that the op arrives. */
  const target = (index: number) => ({ session, execution_id: queue?.execution_ids[index] });

  const edit = (content: string, images: string[]) => draft.restore(content, images);
  const discard = (content: string, images: string[]) =>
    toast(t.removedFromQueue, { label: t.edit, run: () => edit(content, images) });

  /** A message comes back without its comments, which are pinned again. */
  function takeOut(index: number, queued: string, then: typeof edit) {
    const composed = readComposed(queued);
    const text = composed?.kind === 'comments' ? composed.said : queued;
    return attempt(() => withdraw(connection, { ...target(index), text }, then));
  }
</script>

<ul class="card" aria-label={t.queued}>
  {#each queue?.messages ?? [] as text, index (index)}
    {const delivery = $derived(readDelivery(text))}
    {const sent = $derived(delivery && describeDelivery(delivery, agents))}
    <li class="row">
      <span class="note"><Icon icon={sent?.icon ?? CornerDownRight} size={15} /></span>
      <span class="grow clip text">{sent ? `${sent.sender}: ${sent.text}` : text}</span>
      {#if canSteer}
        <Button
          small
          kind="quiet"
          title={t.steerHint}
          onclick={() => attempt(() => connection.call('steer', target(index)))}
        >
          {t.steer}
        </Button>
      {/if}
      {#if !sent}<Button small icon={Pencil} label={t.edit} onclick={() => takeOut(index, text, edit)} />{/if}
      <Button small icon={X} label={t.remove} onclick={() => takeOut(index, text, discard)} />
    </li>
  {/each}
</ul>

<style>
  ul {
    padding: 3px 4px 3px 12px;
    background: var(--sunken);
    font-size: var(--text-s);
  }
  li {
    gap: 0;
  }
  .text {
    margin-left: 8px;
  }
</style>
