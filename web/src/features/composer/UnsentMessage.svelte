<script lang="ts">
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import UserBubble from '../conversation/UserBubble.svelte';
  import type { Unsent } from './outbox.svelte';

  /** An `orphan` has lost its session, so editing it begins a new one. */
  const { message, orphan = false }: { message: Unsent; orphan?: boolean } = $props();
  const computer = useComputer();
  const { outbox, drafts, connection } = computer;

  function edit() {
    drafts.of(orphan ? '' : message.session).restore(message.content, message.images);
    if (orphan) go(computer.link('new'));
    outbox.remove(message.key);
  }
</script>

<div class="unsent">
  <UserBubble text={message.content} images={message.images} />
  <div class="row note">
    {#if message.comments}<span>{t.commentCount(message.comments.length)} ·</span>{/if}
    {#if message.error}
      <span class="error" role="alert">{t.notSent(message.error)}</span>
      {#if !orphan}<Button small onclick={() => outbox.retry(message)}>{t.retry}</Button>{/if}
      <Button small onclick={edit}>{t.edit}</Button>
    {:else}
      {connection.online ? t.sending : t.sendsLater}
    {/if}
  </div>
</div>

<style>
  .unsent {
    padding-top: 20px;
  }
  .row {
    justify-content: end;
    padding: 4px 4px 0;
    font-size: var(--text-xs);
  }
  .error {
    color: var(--danger);
  }
</style>
