<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import type { Language } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { describeRecovery, LANGUAGES } from './cell';
  import MissingKernel from './MissingKernel.svelte';
  import { useNotebook } from './notebook.svelte';

  const { onclose }: { onclose(): void } = $props();
  const notebook = useNotebook();
  let restarting = $state<Language>();

  async function recover(language: Language) {
    if (await attempt(() => notebook.recover(language))) onclose();
  }
</script>

{#if restarting}
  {const language = $derived(restarting)}
  <Confirm
    title={tn.restartTitle(LANGUAGES[language])}
    text={tn.restartText}
    action={tn.restart}
    onconfirm={() => attempt(() => notebook.restart(language))}
    {onclose}
  />
{:else}
  <Sheet title={tn.kernels} {onclose}>
    <div class="card">
      {#each notebook.kernels as { language, state, recoverable } (language)}
        <Row title={LANGUAGES[language]} detail={tn.states[state]}>
          {#if recoverable}
            <Button small disabled={notebook.recovering} onclick={() => recover(language)}>{tn.recover}</Button>
          {/if}
          {#if state !== 'missing' && state !== 'off'}
            <Button small onclick={() => (restarting = language)}>{tn.restart}</Button>
          {/if}
        </Row>
      {/each}
    </div>
    {#if notebook.kernels.some(({ recoverable }) => recoverable)}
      <p class="note aside">{tn.recoverHint}</p>
    {:else if notebook.recovery}
      <p class="note aside">{describeRecovery(notebook.recovery)}</p>
    {/if}
    {#each notebook.kernels.filter(({ state }) => state === 'missing') as kernel (kernel.language)}
      <MissingKernel {kernel} />
    {/each}
  </Sheet>
{/if}
