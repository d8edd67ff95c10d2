<script lang="ts">
  import { CornerDownRight, Pencil, X } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Draft } from './drafts.svelte';

  const { draft, canSteer }: { draft: Draft; canSteer: boolean } = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  const queue = $derived(facts.latest('pending_messages'));

  /** By its id, since the queue may have moved on by the time that the op arrives. */
  const target = (index: number) => ({ session, execution_id: queue?.execution_ids[index] });

  /** The queue's texts are cut, so the whole comes from the `unqueued` event. */
  async function withdraw(index: number, keep: boolean) {
    const stop = connection.listen((frame) => {
      if (frame.type !== 'unqueued' || frame.session !== session) return;
      const restore = () => draft.restore(frame.content, frame.images);
      if (keep) restore();
      else toast(t.removedFromQueue, { label: t.edit, run: restore });
    });
    await attempt(() => connection.call('unqueue', target(index)));
    stop();
  }
</script>

{#if queue?.messages.length}
  <ul class="card" aria-label={t.queued}>
    {#each queue.messages as text, index (index)}
      <li class="row">
        <span class="note"><Icon icon={CornerDownRight} size={15} /></span>
        <span class="grow clip text">{text}</span>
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
        <Button small icon={Pencil} label={t.edit} onclick={() => withdraw(index, true)} />
        <Button small icon={X} label={t.remove} onclick={() => withdraw(index, false)} />
      </li>
    {/each}
  </ul>
{/if}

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
