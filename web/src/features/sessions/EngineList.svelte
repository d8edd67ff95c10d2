<script lang="ts">
  import { CircleCheck, CircleDashed } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from './engines.svelte';

  const { engines } = useComputer();
</script>

<Section title={t.engines}>
  {#snippet action()}<Button small kind="quiet" onclick={() => engines.refresh()}>{t.lookAgain}</Button>{/snippet}
  <div class="card">
    {#each engines.startable as { engine, ready, detail: advice, models } (engine)}
      <Row icon={ready ? CircleCheck : CircleDashed} title={engineName(engine)}>
        {#snippet detail()}
          {#if ready}{models.join(', ') || advice}{:else}{t.notFound} · <WithCode text={advice} />{/if}
        {/snippet}
        {#if ready}<span class="note">{t.ready}</span>{/if}
      </Row>
    {/each}
  </div>
</Section>

<style>
  span {
    flex: none;
    color: var(--accent);
    font-weight: 550;
  }
</style>
