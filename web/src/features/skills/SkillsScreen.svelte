<script lang="ts">
  import { Laptop } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { ts } from '../../i18n/skills';
  import Empty from '../../ui/Empty.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import Catalog from './Catalog.svelte';

  const computer = useComputer();
  let backend = $state('jucode');
  let words = $state('');
</script>

<TopBar title={t.skills} back={computer.link('home')} />
<div class="scroll">
  <div class="measure page">
    {#if computer.isLocal}
      <div class="stack">
        <Segmented
          label={ts.installFor}
          options={['jucode', 'claude'].map((engine) => [engine, engineName(engine)])}
          value={backend}
          onchange={(engine) => (backend = engine)}
        />
        <input class="field" type="search" aria-label={ts.search} placeholder={ts.search} bind:value={words} />
      </div>
      <!-- One engine's marks must not show under the other's name while the answer is on its way. -->
      {#key backend}<Catalog {backend} {words} />{/key}
    {:else if computer.connection.hello}
      <Empty icon={Laptop} title={ts.onlyLocal} text={ts.onlyLocalText} />
    {/if}
  </div>
</div>

<style>
  .page {
    gap: 18px;
  }
</style>
