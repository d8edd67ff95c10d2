<!-- @component An agent's small picture and its name, inside a line of text. -->
<script lang="ts">
  import { useComputer } from '../computers/computer.svelte';
  import Avatar from './avatar/Avatar.svelte';

  const { id }: { id: string } = $props();
  const { agents } = useComputer();
</script>

<span><Avatar agent={agents.get(id) ?? { id }} size={15} /></span>{agents.nameOf(id)}

<style>
  span {
    display: inline-block;
    margin-right: 5px;
    vertical-align: -3px;
  }
</style>
