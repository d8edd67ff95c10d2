<script lang="ts">
  import { td } from '../../i18n/dispatch';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { Dispatch } from '../../protocol';
  import Row from '../../ui/Row.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import DispatchTag from './DispatchTag.svelte';

  const { rows }: { rows: Dispatch[] } = $props();
  const computer = useComputer();

  function describe({ tasks, requirement, updated_at }: Dispatch) {
    const done = tasks.length && td.tasksDone(tasks.filter(({ status }) => status === 'done').length, tasks.length);
    return [requirement, done, ago(updated_at, tab.now)].filter(Boolean).join(' · ');
  }
</script>

<div class="card">
  {#each rows as dispatch (dispatch.id)}
    <Row title={dispatch.text} detail={describe(dispatch)} href={computer.link('dispatch', { id: dispatch.id })}>
      <DispatchTag {dispatch} />
    </Row>
  {/each}
</div>
