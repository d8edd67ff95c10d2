<!-- @component Asks before something that can't be undone. -->
<script lang="ts">
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';
  import Sheet from './Sheet.svelte';

  interface Props {
    title: string;
    text: string;
    action: string;
    /** Names the way out, where "Cancel" could be taken for the action. */
    keep?: string;
    onconfirm(): unknown;
    onclose(): void;
  }

  const { title, text, action, keep, onconfirm, onclose }: Props = $props();

  async function confirm() {
    await onconfirm();
    onclose();
  }
</script>

<Sheet {title} {onclose}>
  <p>{text}</p>
  {#snippet footer()}
    <Button onclick={onclose}>{keep ?? t.cancel}</Button>
    <Button kind="danger" onclick={confirm}>{action}</Button>
  {/snippet}
</Sheet>

<style>
  p {
    padding-inline: 4px;
    color: var(--muted);
    overflow-wrap: anywhere;
  }
</style>
