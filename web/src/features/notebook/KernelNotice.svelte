<!-- @component What stands between the user and a kernel's variables: it is missing, has ended, or was just recovered. -->
<script lang="ts">
  import { X } from 'lucide';
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import type { Language } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { describeRecovery, LANGUAGES } from './cell';
  import MissingKernel from './MissingKernel.svelte';
  import { useNotebook } from './notebook.svelte';

  const { language }: { language: Language } = $props();
  const notebook = useNotebook();
  const kernel = $derived(notebook.kernel(language));
  const lost = $derived(kernel?.recoverable && language);
  /** Closing the offer holds until there is something else to recover. */
  let offered = $derived(Boolean(lost));
  let seen = $state(untrack(() => notebook.recovery?.execution_id));
  const news = $derived(notebook.recovery?.execution_id === seen ? undefined : notebook.recovery);
</script>

{#if kernel?.state === 'missing'}
  <MissingKernel {kernel} />
{:else if offered || notebook.recovering}
  <Notice>
    <div class="row">
      <span class="grow">{notebook.recovering ? tn.recovering : tn.lost(LANGUAGES[language])}</span>
      <Button
        small
        title={tn.recoverHint}
        disabled={notebook.recovering}
        onclick={() => attempt(() => notebook.recover(language))}
      >
        {tn.recover}
      </Button>
      {#if !notebook.recovering}<Button small icon={X} label={t.dismiss} onclick={() => (offered = false)} />{/if}
    </div>
  </Notice>
{:else if news}
  <Notice tone={news.status === 'partial' ? 'warn' : 'info'}>
    <div class="row">
      <span class="grow" role="status">{describeRecovery(news)}</span>
      <Button small icon={X} label={t.dismiss} onclick={() => (seen = news.execution_id)} />
    </div>
  </Notice>
{/if}

<style>
  .row {
    align-items: start;
    gap: 4px;
    white-space: normal;
  }
  .row > :global(button) {
    align-self: center;
    margin-block: -4px;
    color: var(--ink);
  }
</style>
