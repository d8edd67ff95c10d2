<script lang="ts">
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { Hit } from '../../protocol';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';

  /** Markdown's loudest signs, which only clutter one line of it. */
  const MARKUP = /```\w*|`|\*\*/g;
  const { hit }: { hit: Hit } = $props();
  const computer = useComputer();
  const { projects, sessions } = computer;
  const { session, snippet, marks, cwd, engine } = $derived(hit);
  const row = $derived(sessions.get(session));
  /** Every second one is a match. */
  const parts = $derived([0, ...marks.flat()].map((start, index, cuts) => snippet.slice(start, cuts[index + 1])));
  const words = $derived([...new Set(parts.filter((_, index) => index % 2))].join(' '));
  const href = $derived(computer.link('session', { id: session, at: hit.before, words }));

  async function takeUp(event: MouseEvent) {
    if (hit.listed) return;
    event.preventDefault();
    if (await attempt(() => computer.connection.call('session_open', { session, cwd, engine }))) go(href);
  }
</script>

<li>
  <a {href} onclick={takeUp}>
    <span class="row note">
      <span class="title grow clip">{row?.title ?? hit.title ?? t.untitled}</span>
      <span class="when clip">{projects.nameOf(row ? projects.folderOf(row) : cwd)} · {ago(hit.at, tab.now)}</span>
    </span>
    <!-- prettier-ignore -->
    <span class="snippet" dir="auto"><span class="who">{hit.role === 'user' ? t.you : `${engineName(engine)}:`}</span> {#each parts as part, index (index)}{#if index % 2}<mark>{part}</mark>{:else}{part.replace(MARKUP, '')}{/if}{/each}</span>
  </a>
</li>

<style>
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }
  a {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
    padding: 10px 14px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }
  @media (hover: hover) {
    a:hover {
      background: var(--hover);
    }
  }
  .title {
    color: var(--ink);
    font-weight: 600;
  }
  .when {
    max-width: 45%;
    font-size: var(--text-xs);
  }
  .snippet {
    font-size: var(--text-s);
    overflow-wrap: anywhere;
  }
  .who {
    color: var(--muted);
  }
  mark {
    border-radius: 3px;
    background: var(--found);
    color: inherit;
  }
</style>
