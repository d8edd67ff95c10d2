<script lang="ts">
  import { Cloud, CloudOff } from 'lucide';
  import { tg } from '../../i18n/gateway';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { askCatalog } from './catalog';

  /** The daemon passes these on unchecked. */
  type Group = { name?: unknown; description?: unknown; rate_multiplier?: unknown } | null;

  const catalog = askCatalog(useComputer().connection);
  const textOf = (value: unknown) => (typeof value === 'string' ? value : '');
</script>

{#if catalog.value}
  {const { signed_in, models, groups, error } = $derived(catalog.value)}
  <Section title={tg.gateway}>
    <div class="card">
      <Row icon={signed_in ? Cloud : CloudOff} title={signed_in ? tg.signedIn : tg.signedOut}>
        {#snippet detail()}<WithCode text={signed_in ? tg.signedInDetail : tg.signedOutDetail} />{/snippet}
      </Row>
      {#if models.length}
        <Row title={tg.models} detail={models.map(({ name, display_name }) => display_name ?? name).join(' · ')} />
      {/if}
      {#each groups as Group[] as group, index (index)}
        <Row title={textOf(group?.name)} detail={textOf(group?.description)}>
          {#if typeof group?.rate_multiplier === 'number'}<span class="note">
              {tg.rate(group.rate_multiplier)}
            </span>{/if}
        </Row>
      {/each}
    </div>
    {#if error}<Notice tone="warn"><WithCode text={error} /></Notice>{/if}
  </Section>
{/if}
