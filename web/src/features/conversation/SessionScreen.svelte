<script lang="ts">
  import { Ellipsis, MessageCircleOff } from 'lucide';
  import { untrack } from 'svelte';
  import type { Panel } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import Avatar from '../agents/avatar/Avatar.svelte';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import PanelLinks from '../files/PanelLinks.svelte';
  import WithPanel from '../files/WithPanel.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import SessionMenu from '../sessions/SessionMenu.svelte';
  import { provideConversation } from './conversation.svelte';
  import Dock from './Dock.svelte';
  import Timeline from './Timeline.svelte';
  import Usage from './Usage.svelte';

  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { sessions, projects, agents, unread } = computer;
  const conversation = provideConversation(computer.conversations.open(untrack(() => id)));

  const row = $derived(sessions.get(id));
  const cwd = $derived(row?.cwd ?? conversation.facts.latest('startup')?.cwd);
  const agent = $derived(agents.get(row?.agent));
  const place = $derived(row && (row.agent ? agents.nameOf(row.agent) : projects.nameOf(projects.folderOf(row))));
  const detail = $derived(row && `${place} · ${engineName(row.engine)}`);
  const unsent = $derived(computer.outbox.of(id));
  const stalled = $derived(computer.stalled.some(({ session }) => session === id));
  const elsewhere = $derived(computer.waiting - computer.leftBy(id) - Number(stalled));
  const link = (panel?: Panel) => computer.link('session', { id, panel });
  let menu = $state(false);

  sessions.loadWhile(() => !row && conversation.loaded && !conversation.missing);
  $effect(() => {
    if (row && tab.visible && unread.has(row)) unread.clear(id);
  });
</script>

<WithPanel {cwd} {link} waiting={stalled}>
  <TopBar title={row?.title ?? t.untitled} {detail} back={computer.link('home')} {elsewhere}>
    {#snippet lead()}
      {#if agent}<a class="agent" href={computer.link('agent', { id: agent.id })} aria-label={t.openNamed(agent.name)}>
          <Avatar {agent} size={34} />
        </a>{/if}
    {/snippet}
    {#if cwd && !row?.chat}<PanelLinks {link} />{/if}
    {#if row}<Button icon={Ellipsis} label={t.sessionOptions} onclick={() => (menu = true)} />{/if}
  </TopBar>
  {#if conversation.missing}
    <div class="scroll column">
      <Empty icon={MessageCircleOff} title={t.sessionGone}>
        <Button href={computer.link('home')}>{t.home}</Button>
      </Empty>
      <div class="measure page">
        {#each unsent as message (message.key)}<UnsentMessage {message} orphan />{/each}
      </div>
    </div>
  {:else}
    <div class="column">
      <Loaded query={{ value: conversation.loaded || unsent.length || undefined, error: conversation.error }}>
        <Timeline cwd={cwd ?? ''} />
      </Loaded>
    </div>
    <Dock />
  {/if}
</WithPanel>

{#if menu && row}<SessionMenu {row} onclose={() => (menu = false)}><Usage /></SessionMenu>{/if}

<style>
  .agent {
    border-radius: 30%;
  }
</style>
