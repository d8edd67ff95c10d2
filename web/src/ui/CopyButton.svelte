<script lang="ts">
  import { Check, Copy } from 'lucide';
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';
  import { attempt } from './toasts.svelte';

  const CONFIRMATION_MS = 1500;
  const { text, label }: { text: string; label?: string } = $props();
  let copied = $state(false);

  /** Plain HTTP has no clipboard API, but still has the old command. */
  function copyByCommand() {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', fill);
    const done = document.execCommand('copy');
    document.removeEventListener('copy', fill);
    if (!done) throw new Error(t.copyNeedsHttps);
  }

  async function copy() {
    copied = await attempt(async () => (navigator.clipboard ? navigator.clipboard.writeText(text) : copyByCommand()));
    setTimeout(() => (copied = false), CONFIRMATION_MS);
  }
</script>

<Button small icon={copied ? Check : Copy} label={copied ? t.copied : (label ?? t.copy)} onclick={copy} />
