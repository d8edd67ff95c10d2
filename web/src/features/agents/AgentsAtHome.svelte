<!-- @component Home's unread reports, and the agents that most deserve a look. -->
<script lang="ts">
  import { ChevronRight } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import type { AgentRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Section from '../../ui/Section.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ReportList from '../inbox/ReportList.svelte';
  import AgentList from './AgentList.svelte';

  const SHOWN = 4;
  const computer = useComputer();
  const { agents, inbox } = computer;
  const rank = ({ problem, held, busy, enabled }: AgentRow) => [problem, held, busy, enabled, true].findIndex(Boolean);
</script>

{#if inbox.unread.length}
  <Section title={ta.newReports(inbox.unread.length)}>
    {#snippet action()}<Button
        small
        icon={ChevronRight}
        label={ta.allReports}
        href={computer.link('inbox')}
      />{/snippet}
    <ReportList reports={inbox.unread.slice(0, SHOWN)} />
  </Section>
{/if}
{#if agents.all.length}
  <Section title={t.agents}>
    {#snippet action()}<Button
        small
        icon={ChevronRight}
        label={ta.allAgents}
        href={computer.link('agents')}
      />{/snippet}
    <AgentList rows={agents.all.toSorted((a, b) => rank(a) - rank(b)).slice(0, SHOWN)} />
  </Section>
{/if}
