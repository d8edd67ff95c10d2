<!-- @component Says whose clock schedules follow, and what it shows now. -->
<script lang="ts">
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import { moment } from '../../lib/format';
  import { useComputer } from '../computers/computer.svelte';

  const computer = useComputer();
  const zone = $derived(computer.agents.timeZone);
  const there = $derived(moment(tab.now, zone));
</script>

<p class="note aside">
  {ta.computersTime(zone?.replaceAll('_', ' '))}
  {#if there !== moment(tab.now)}{ta.timeThere(there)}{/if}
</p>
