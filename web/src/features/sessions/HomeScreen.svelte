<script lang="ts">
  import { Bot, ChevronRight, History, Plus, Search, Settings, Sparkles } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { wide } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import ActionCard from '../approvals/ActionCard.svelte';
  import WaitingSession from '../approvals/WaitingSession.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ComputerSwitcher from '../computers/ComputerSwitcher.svelte';
  import Questions from '../inbox/Questions.svelte';
  import EngineList from './EngineList.svelte';
  import SessionList from './SessionList.svelte';
  import Shortcuts from './Shortcuts.svelte';

  const RECENT_A_PROJECT = 4;
  /** Showing a session's cards means watching it. */
  const SESSIONS_WITH_CARDS = 3;
  const QUESTIONS_WITH_CARDS = 3;
  const computer = useComputer();
  const { sessions, projects, actions, agents, inbox, engines, outbox, connection, requirements, dispatches } =
    computer;
  const { stalled } = $derived(computer);
  const running = $derived(sessions.current.filter(({ state }) => state === 'running'));
  const resting = $derived(sessions.current.filter((row) => !running.includes(row) && !stalled.includes(row)));
  const unsent = $derived(outbox.messages.filter(({ error }) => error || !connection.online));
  const anyEngine = $derived(!engines.startable.length || engines.startable.some(({ ready }) => ready));
</script>

{#snippet start()}
  <Button kind="primary" icon={Plus} href={computer.link('new')}>{t.newSession}</Button>
{/snippet}

{#if !wide.current}
  <header class="row">
    <ComputerSwitcher />
    <h1 class="unseen">{t.home}</h1>
    <span class="grow"></span>
    <Button icon={Search} label={t.tool.search} href={computer.link('search')} />
    <Button icon={Bot} label={t.agents} href={computer.link('agents')} />
    <Button icon={History} label={t.history} href={computer.link('history')} />
    <Button icon={Settings} label={t.settings} href={computer.link('settings')} />
  </header>
{/if}

<div class="scroll">
  <div class="measure page">
    {#if wide.current}
      <div class="row title">
        <h1 class="grow">{t.home}</h1>
        {@render start()}
      </div>
    {:else}
      <Shortcuts />
    {/if}
    {#each connection.hello?.warnings ?? [] as warning, index (index)}<Notice tone="warn">{warning}</Notice>{/each}
    {#if unsent[0]}
      {const { to, session } = $derived(unsent[0])}
      <a href={to ? computer.link('agent', { id: to.agent }) : computer.link('session', { id: session })}>
        <Notice tone="warn">{t.unsent(unsent.length)}</Notice>
      </a>
    {/if}
    <Loaded query={{ value: sessions.loaded || undefined }}>
      {#if computer.waiting}
        <Section title={t.needsYou}>
          {#snippet action()}<span class="badge">{computer.waiting}</span>{/snippet}
          {#each stalled.slice(0, SESSIONS_WITH_CARDS) as row (row.session)}<WaitingSession {row} />{/each}
          {#if stalled.length > SESSIONS_WITH_CARDS}
            <SessionList rows={stalled.slice(SESSIONS_WITH_CARDS)} withProject />
          {/if}
          {#each actions.open as action (action.id)}<ActionCard {action} withSession />{/each}
          {#each dispatches.awaiting as dispatch (dispatch.id)}
            <Lazy quiet load={() => import('../dispatch/DispatchPlan.svelte')}>
              {#snippet children({ default: DispatchPlan })}<DispatchPlan {dispatch} withRequest />{/snippet}
            </Lazy>
          {/each}
          {#if requirements.asking.length}
            <Lazy quiet load={() => import('../requirements/Asking.svelte')}>
              {#snippet children({ default: Asking })}<Asking />{/snippet}
            </Lazy>
          {/if}
          <Questions questions={inbox.questions.slice(0, QUESTIONS_WITH_CARDS)} withOrigin />
          {#if inbox.questions.length > QUESTIONS_WITH_CARDS}
            <Button href={computer.link('inbox')}>{t.allQuestions(inbox.questions.length)}</Button>
          {/if}
        </Section>
      {/if}
      {#if requirements.ended.length}
        <Lazy quiet load={() => import('../requirements/RequirementsAtHome.svelte')}>
          {#snippet children({ default: RequirementsAtHome })}<RequirementsAtHome />{/snippet}
        </Lazy>
      {/if}
      {#if dispatches.going.length}
        <Lazy quiet load={() => import('../dispatch/DispatchesAtHome.svelte')}>
          {#snippet children({ default: DispatchesAtHome })}<DispatchesAtHome />{/snippet}
        </Lazy>
      {/if}
      {#if agents.all.length || inbox.unread.length}
        <Lazy load={() => import('../agents/AgentsAtHome.svelte')}>
          {#snippet children({ default: AgentsAtHome })}<AgentsAtHome />{/snippet}
        </Lazy>
      {/if}
      {#if running.length}
        <Section title={t.state.running}><SessionList rows={running} withProject /></Section>
      {/if}
      {#if !sessions.current.length}
        <Empty
          icon={Sparkles}
          title={anyEngine ? t.readyTitle : t.noEngineTitle}
          text={anyEngine ? t.readyText : t.noEngineText}
        />
        <EngineList />
      {/if}
      {#each projects.group(resting) as { cwd, name, rows } (cwd)}
        <Section title={name}>
          {#snippet action()}
            <Button small icon={Plus} label={t.newIn(name)} href={computer.link('new', { cwd })} />
            {#if cwd}
              <Button small icon={ChevronRight} label={t.openNamed(name)} href={computer.link('project', { cwd })} />
            {/if}
          {/snippet}
          {#if rows.length}<SessionList rows={rows.slice(0, RECENT_A_PROJECT)} />{/if}
        </Section>
      {/each}
    </Loaded>
  </div>
</div>

{#if !wide.current}<div class="start">{@render start()}</div>{/if}

<style>
  header {
    flex: none;
    gap: 0;
    height: var(--bar);
    padding: 0 6px 0 12px;
  }
  .page {
    padding-bottom: calc(100px + var(--safe-bottom));
  }
  .title {
    margin: 40px 0 0 4px;
  }
  .title h1 {
    font-size: var(--text-xl);
    letter-spacing: -0.02em;
  }
  .start {
    position: absolute;
    right: var(--gutter);
    bottom: calc(var(--gutter) + var(--safe-bottom));
  }
  .start > :global(.button) {
    height: 52px;
    padding: 0 22px 0 18px;
    border-radius: 26px;
    box-shadow: 0 6px 20px #00000033;
  }
</style>
