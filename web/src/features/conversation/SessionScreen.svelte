<script lang="ts">
  import { Ellipsis, MessageCircleOff } from 'lucide';
  import { untrack } from 'svelte';
  import { FOLDER_PANELS, route, type Panel } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab, wide } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import Avatar from '../agents/avatar/Avatar.svelte';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import PanelLinks from '../files/PanelLinks.svelte';
  import WithPanel from '../files/WithPanel.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import { heldTuis, tuiKey } from '../tui/held';
  import { provideConversation } from './conversation.svelte';
  import Dock from './Dock.svelte';
  import OpenView from './OpenView.svelte';
  import type { Found } from './scroller.svelte';
  import Timeline from './Timeline.svelte';
  import { provideViews, Views, viewsOf } from './views.svelte';

  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { sessions, projects, agents, unread } = computer;
  const conversation = provideConversation(computer.conversations.open(untrack(() => id)));
  provideViews(new Views());

  const row = $derived(sessions.get(id));
  const cwd = $derived(row?.cwd ?? conversation.facts.latest('startup')?.cwd);
  const agent = $derived(agents.get(row?.agent));
  const place = $derived(row && (row.agent ? agents.nameOf(row.agent) : projects.nameOf(projects.folderOf(row))));
  const detail = $derived(row && `${place} · ${engineName(row.engine)}`);
  const unsent = $derived(computer.outbox.of(id));
  const stalled = $derived(computer.stalled.some(({ session }) => session === id));
  const elsewhere = $derived(computer.waiting - computer.leftBy(id) - Number(stalled));
  const link = (panel?: Panel) => computer.link('session', { id, panel });
  const panels = $derived<Panel[]>(row?.chat ? ['notebook'] : [...FOLDER_PANELS, 'notebook']);
  const engine = $derived(computer.engines.get(row?.engine));
  const tui = $derived(heldTuis.get(tuiKey(computer, id)));
  const lent = $derived(conversation.facts.latest('surface')?.surface === 'tui');
  /** An agent's limits, or a start gate, would not hold in a terminal. */
  const limited = $derived(row?.agent || computer.requirements.of(id)?.gate?.session === id);
  const offered = $derived(tui || lent ? [] : viewsOf(engine).filter((view) => view !== 'tui' || !limited));
  let menu = $state(false);
  let found = $state.raw<Found>();

  // Back from the terminal, the conversation shows its end.
  $effect(() => {
    if (tui) found = undefined;
  });
  sessions.loadWhile(() => !row && conversation.loaded && !conversation.missing);
  $effect(() => {
    if (row && tab.visible && unread.has(row)) unread.clear(id);
  });
</script>

<WithPanel {cwd} {panels} {link} waiting={stalled}>
  <TopBar title={row?.title ?? t.untitled} {detail} back={computer.link('home')} {elsewhere}>
    {#snippet lead()}
      {#if agent}<a class="agent" href={computer.link('agent', { id: agent.id })} aria-label={t.openNamed(agent.name)}>
          <Avatar {agent} size={34} />
        </a>{/if}
    {/snippet}
    <!-- A phone's bar needs its room for the title. The panel has tabs for the rest. -->
    {#if cwd}<PanelLinks {link} panels={wide.current ? panels : panels.slice(0, 1)} />{/if}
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
  {:else if tui}
    <Lazy load={() => import('../tui/TuiView.svelte')}>
      {#snippet children({ default: TuiView })}<TuiView {tui} engine={row?.engine ?? ''} />{/snippet}
    </Lazy>
  {:else}
    <div class="column">
      <Loaded query={{ value: conversation.loaded || unsent.length || undefined, error: conversation.error }}>
        {#if route.params.at && conversation.loaded}<Lazy load={() => import('../search/Seeking.svelte')}>
            {#snippet children({ default: Seeking })}<Seeking onfound={(it) => (found = it)} />{/snippet}
          </Lazy>{:else}<Timeline cwd={cwd ?? ''} {found} />{/if}
      </Loaded>
    </div>
    {#if lent}<Lazy quiet load={() => import('../tui/TuiElsewhere.svelte')}>
        {#snippet children({ default: TuiElsewhere })}<TuiElsewhere />{/snippet}
      </Lazy>{:else}<Dock />{/if}
  {/if}
</WithPanel>

{#if menu && row}
  <Lazy quiet load={() => import('./Options.svelte')}>
    {#snippet children({ default: Options })}<Options {row} {offered} onclose={() => (menu = false)} />{/snippet}
  </Lazy>
{/if}
{#if engine}<OpenView {engine} />{/if}

<style>
  .agent {
    border-radius: 30%;
  }
</style>
