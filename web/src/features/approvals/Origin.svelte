<!-- @component Names the session of a card that is shown outside it. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import AgentTag from '../agents/AgentTag.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { session, at, withAgent = true }: { session: string; at?: number; withAgent?: boolean } = $props();
  const computer = useComputer();
  const row = $derived(computer.sessions.get(session));
  const project = $derived(row && computer.projects.nameOf(computer.projects.folderOf(row)));
</script>

<a class="note clip" href={computer.link('session', { id: session })}>
  <u>{row?.title ?? t.untitled}</u>
  {#if row?.agent && withAgent}· <AgentTag id={row.agent} />{:else if project}· {project}{/if}
  {#if at}· {ago(at, tab.now)}{/if}
</a>

<style>
  a {
    padding: 2px;
    outline-offset: -2px;
  }
  u {
    text-decoration-color: var(--line-strong);
    text-underline-offset: 3px;
  }
</style>
