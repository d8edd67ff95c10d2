<script lang="ts">
  import { CircleCheck, CircleDashed, CircleX, Hand } from 'lucide';
  import { td } from '../../i18n/dispatch';
  import type { DispatchTask } from '../../protocol';
  import Icon from '../../ui/Icon.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';

  const ICONS = { planned: CircleDashed, waiting: Hand, done: CircleCheck, failed: CircleX };
  const { tasks }: { tasks: DispatchTask[] } = $props();
  const computer = useComputer();

  const describe = ({ project, engine, status }: DispatchTask) =>
    [computer.projects.nameOf(project), engine && engineName(engine), td.task[status]].filter(Boolean).join(' · ');
</script>

<ul class="card" aria-label={td.tasks}>
  {#each tasks as task (task.id)}
    {const { title, status, session, reply } = $derived(task)}
    <li>
      <svelte:element
        this={session ? 'a' : 'div'}
        class="task"
        href={session ? computer.link('session', { id: session }) : undefined}
      >
        <span class="mark center {status}">
          {#if status === 'running' || status === 'sent'}<Spinner label={td.task[status]} />{:else}<Icon
              icon={ICONS[status]}
            />{/if}
        </span>
        <div class="grow">
          <p dir="auto">{title}</p>
          <p class="note">{describe(task)}</p>
          {#if reply}<p class="reply lines" dir="auto">{reply}</p>{/if}
        </div>
      </svelte:element>
    </li>
  {/each}
</ul>

<style>
  ul {
    padding: 0;
    list-style: none;
  }
  li + li {
    border-top: 1px solid var(--line);
  }
  .task {
    display: flex;
    gap: 12px;
    padding: 10px 14px;
    outline-offset: -2px;
    overflow-wrap: anywhere;
  }
  .task[href]:hover {
    background: var(--hover);
  }
  .mark {
    flex: none;
    width: 18px;
    height: 1.5em;
    color: var(--muted);
  }
  .done {
    color: var(--accent);
  }
  .waiting {
    color: var(--warn);
  }
  .failed {
    color: var(--danger);
  }
  .reply {
    margin-top: 4px;
    font-size: var(--text-s);
  }
</style>
