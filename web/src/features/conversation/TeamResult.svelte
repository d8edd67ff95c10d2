<!-- @component The subagents that a call started, waited for or ended, each with its report and the way to its trace. -->
<script lang="ts">
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { textField, type Fields } from '../../lib/json';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { useConversation } from './conversation.svelte';
  import { useViews } from './views.svelte';

  const { agents }: { agents: Fields[] } = $props();
  const { facts } = useConversation();
  const views = useViews();
</script>

{#each agents as agent, index (index)}
  {const [name, report] = $derived([textField(agent, 'task_name'), textField(agent, 'result')])}
  {const run = $derived(facts.subagents.find(({ id }) => id === agent.agent_id))}
  {const status = $derived(run?.status ?? textField(agent, 'status'))}
  <Row title={name} detail={t.progress[status] ?? status}>
    {#snippet action()}
      {#if run}<Button small label={te.openTrace(name)} onclick={() => (views.trace = run.id)}>{te.trace}</Button>{/if}
    {/snippet}
  </Row>
  {#if report}<div class="note"><Markdown text={report} /></div>{/if}
{/each}

<style>
  div {
    padding: 0 14px 12px;
  }
</style>
