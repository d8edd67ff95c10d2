<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';

  interface Props {
    models: { model: string; label?: string | null }[];
    current?: string;
    onpick(model: string): void;
  }

  const { models, current, onpick }: Props = $props();
  let typed = $state('');

  function submit(event: SubmitEvent) {
    event.preventDefault();
    onpick(typed.trim());
  }
</script>

{#if models.length}
  <div class="card">
    {#each models as { model, label }, index (index)}
      <Row title={label ?? model} selected={model === current} onclick={() => onpick(model)} />
    {/each}
  </div>
{/if}
<form class="row" onsubmit={submit}>
  <input
    class="field"
    aria-label={t.otherModel}
    placeholder={t.otherModel}
    autocapitalize="off"
    spellcheck="false"
    bind:value={typed}
  />
  <Button type="submit" disabled={!/^\s*\S+\s*$/.test(typed)}>{t.use}</Button>
</form>
