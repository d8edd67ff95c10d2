<script lang="ts">
  import { Cloud } from 'lucide';
  import { tg } from '../../i18n/gateway';
  import Row from '../../ui/Row.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { engineName } from '../sessions/engines.svelte';

  const { engine, on, onchange }: { engine: string; on: boolean; onchange(on: boolean): void } = $props();
</script>

<Row icon={Cloud} title={tg.gateway} detail={on ? tg.throughIt : tg.ownLogin(engineName(engine))}>
  {#snippet action()}<Switch label={tg.gateway} bind:checked={() => on, onchange} />{/snippet}
</Row>
