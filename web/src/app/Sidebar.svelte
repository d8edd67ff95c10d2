<script lang="ts">
  import {
    BookOpen,
    Bot,
    ChartColumn,
    History,
    House,
    Inbox,
    Lightbulb,
    Search,
    Settings,
    Split,
    SquarePen,
    type IconNode,
  } from 'lucide';
  import Avatar from '../features/agents/avatar/Avatar.svelte';
  import { useComputer } from '../features/computers/computer.svelte';
  import ComputerSwitcher from '../features/computers/ComputerSwitcher.svelte';
  import StateMark from '../features/sessions/StateMark.svelte';
  import { t } from '../i18n/index.svelte';
  import Icon from '../ui/Icon.svelte';
  import { route, type Screens } from './router.svelte';

  const SESSIONS_A_PROJECT = 6;
  const computer = useComputer();
  const { agents, inbox } = computer;
  const groups = $derived(computer.projects.group(computer.sessions.current).filter(({ rows }) => rows.length));
</script>

{#snippet place(screen: keyof Screens, icon: IconNode, label: string, count = 0)}
  <a href={computer.link(screen)} aria-current={route.screen === screen ? 'page' : undefined}>
    <Icon {icon} size={17} />
    <span class="grow clip">{label}</span>
    {#if count}<span class={['badge', { calm: screen === 'inbox' }]}>{count}</span>{/if}
  </a>
{/snippet}

<nav aria-label={t.sessions}>
  <div class="top"><ComputerSwitcher /></div>
  {@render place('new', SquarePen, t.newSession)}
  {@render place('search', Search, t.tool.search)}
  {@render place('home', House, t.home, computer.waiting)}
  {@render place('requirements', Lightbulb, t.requirements)}
  {@render place('dispatches', Split, t.dispatch)}
  {@render place('agents', Bot, t.agents)}
  {#if agents.all.length || inbox.reports.length}{@render place('inbox', Inbox, t.inbox, inbox.unread.length)}{/if}
  {@render place('history', History, t.history)}
  <div class="scroll">
    {#each groups as { cwd, name, rows } (cwd)}
      <a class="project" href={cwd ? computer.link('project', { cwd }) : computer.link('history')}>
        <span class="clip">{name}</span>
      </a>
      {#each rows.slice(0, SESSIONS_A_PROJECT) as row (row.session)}
        <a
          href={computer.link('session', { id: row.session })}
          aria-current={route.params.id === row.session ? 'page' : undefined}
        >
          {#if row.agent}
            <Avatar agent={agents.get(row.agent) ?? { id: row.agent }} size={17} />
            <span class="unseen">{agents.nameOf(row.agent)}</span>
          {/if}
          <span class="grow clip">{row.title ?? t.untitled}</span>
          <StateMark {row} />
        </a>
      {/each}
    {/each}
  </div>
  {@render place('usage', ChartColumn, t.usage)}
  {#if computer.isLocal}{@render place('skills', BookOpen, t.skills)}{/if}
  {@render place('settings', Settings, t.settings)}
</nav>

<style>
  nav {
    display: flex;
    flex-direction: column;
    gap: 1px;
    flex: none;
    width: 268px;
    padding: 0 10px calc(10px + var(--safe-bottom));
    background: var(--sunken);
    border-right: 1px solid var(--line);
  }
  .top {
    display: flex;
    align-items: center;
    height: var(--bar);
    margin-bottom: 4px;
  }
  a {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
    height: 34px;
    padding: 0 10px;
    border-radius: var(--radius-s);
    font-size: var(--text-s);
    outline-offset: -2px;
  }
  a:hover,
  a[aria-current] {
    background: var(--hover);
  }
  a[aria-current] {
    font-weight: 550;
  }
  .calm {
    background: var(--accent);
    color: var(--on-accent);
  }
  .project {
    height: 28px;
    margin-top: 16px;
    color: var(--muted);
    font-size: var(--text-xs);
    font-weight: 600;
  }
</style>
