<script lang="ts">
  import { Cloud, CloudOff } from 'lucide';
  import { tg } from '../../i18n/gateway';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { askCatalog, groupsOf } from './catalog';

  const catalog = askCatalog(useComputer().connection);
</script>

{#if catalog.value}
  {const { signed_in, models, error } = $derived(catalog.value)}
  <Section title={tg.gateway}>
    <div class="card">
      <Row icon={signed_in ? Cloud : CloudOff} title={signed_in ? tg.signedIn : tg.signedOut}>
        {#snippet detail()}<WithCode text={signed_in ? tg.signedInDetail : tg.signedOutDetail} />{/snippet}
      </Row>
      {#if models.length}
        <Row title={tg.models} detail={models.map(({ name, display_name }) => display_name ?? name).join(' · ')} />
      {/if}
      {#each groupsOf(catalog.value) as { id, name, description, rate } (id)}
        <Row title={name} detail={description}><span class="note">{rate}</span></Row>
      {/each}
    </div>
    {#if error}<Notice tone="warn"><WithCode text={error} /></Notice>{/if}
  </Section>
{/if}
