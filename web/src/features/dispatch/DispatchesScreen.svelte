<script lang="ts">
  import { Split } from 'lucide';
  import { route } from '../../app/router.svelte';
  import { td } from '../../i18n/dispatch';
  import { t } from '../../i18n/index.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import DispatchComposer from './DispatchComposer.svelte';
  import DispatchList from './DispatchList.svelte';

  const computer = useComputer();
  const { dispatches, projects } = computer;
  const { requirement } = $derived(route.params);
  const current = $derived([...dispatches.awaiting, ...dispatches.going]);
  const earlier = $derived(dispatches.all.filter((dispatch) => !current.includes(dispatch)));
</script>

<TopBar
  title={t.dispatch}
  detail={requirement && td.forRequirement(requirement)}
  back={requirement ? computer.link('requirement', { id: requirement }) : computer.link('home')}
/>
<div class="scroll">
  <div class="measure page">
    <Loaded query={{ value: dispatches.loaded || undefined }}>
      {#if !projects.all.length}<Notice tone="warn">{td.noProjects}</Notice>{/if}
      {#if current.length}<Section title={td.underWay}><DispatchList rows={current} /></Section>{/if}
      {#if earlier.length}<Section title={td.earlier}><DispatchList rows={earlier} /></Section>{/if}
      {#if !dispatches.all.length}<Empty icon={Split} title={td.emptyTitle} text={td.emptyText} />{/if}
    </Loaded>
  </div>
</div>
<DispatchComposer {requirement} />
