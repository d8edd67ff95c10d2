<!-- @component Says why an agent does not work by itself, if it doesn't. -->
<script lang="ts">
  import { ta } from '../../i18n/agents';
  import type { AgentRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { agent }: { agent: AgentRow } = $props();
  const { agents } = useComputer();
</script>

{#if agent.problem}
  <Notice tone="danger"><b>{ta.brokenText}</b><WithCode text={agent.problem} /></Notice>
{:else if !agent.enabled}
  <div class="row">
    <div class="grow"><Notice>{ta.offText}</Notice></div>
    <Button onclick={() => attempt(() => agents.update(agent.id, { enabled: true }))}>{ta.turnOn}</Button>
  </div>
{:else if agent.held}
  <Notice tone="warn"><b>{ta.heldText}</b><WithCode text={agent.held} /></Notice>
{/if}

<style>
  b {
    display: block;
    font-weight: 600;
  }
</style>
