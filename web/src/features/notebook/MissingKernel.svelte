<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import type { KernelStatus } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { LANGUAGES } from './cell';
  import { useNotebook } from './notebook.svelte';

  const { kernel }: { kernel: KernelStatus } = $props();
  const notebook = useNotebook();
</script>

<Notice tone="warn">
  <div class="stack">
    {tn.missing(LANGUAGES[kernel.language])}
    <div class="row card">
      <code class="grow">{kernel.install}</code>
      <CopyButton text={kernel.install ?? ''} label={tn.copyCommand} />
    </div>
    <div><Button small onclick={() => notebook.refresh()}>{t.lookAgain}</Button></div>
  </div>
</Notice>

<style>
  .stack {
    gap: 8px;
    white-space: normal;
  }
  .card {
    padding: 2px 2px 2px 10px;
    border-radius: var(--radius-s);
    color: var(--ink);
  }
</style>
