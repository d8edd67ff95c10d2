<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import UserBubble from '../conversation/UserBubble.svelte';
  import type { Unsent } from './outbox.svelte';

  const { message }: { message: Unsent } = $props();
  const { outbox, drafts, connection } = useComputer();

  function edit() {
    drafts.of(message.session).restore(message.content, message.images);
    outbox.remove(message.key);
  }
</script>

<div class="unsent">
  <UserBubble text={message.content} images={message.images} />
  <div class="row note">
    {#if message.error}
      <span class="error" role="alert">{t.notSent(message.error)}</span>
      <Button small onclick={() => outbox.retry(message)}>{t.retry}</Button>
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
