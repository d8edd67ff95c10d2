<!-- @component A session's menu as its own screen has it: with its usage, its views and what other features add. -->
<script lang="ts">
  import { GitBranch, NotebookPen, Plug, Terminal, Undo2 } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { wide } from '../../lib/environment.svelte';
  import type { SessionRow } from '../../protocol';
  import Row from '../../ui/Row.svelte';
  import SessionGateway from '../gateway/SessionGateway.svelte';
  import { useNotebookLink } from '../notebook/links';
  import InSessionMenu from '../requirements/InSessionMenu.svelte';
  import SessionMenu from '../sessions/SessionMenu.svelte';
  import Usage from './Usage.svelte';
  import { useViews } from './views.svelte';

  const ICONS = { tui: Terminal, mcp: Plug, tree: GitBranch, rewind: Undo2 };
  const { row, offered, onclose }: { row: SessionRow; offered: (keyof typeof ICONS)[]; onclose(): void } = $props();
  const views = useViews();
  const link = useNotebookLink();

  function open(view: keyof typeof ICONS) {
    views.open = view;
    onclose();
  }
</script>

<SessionMenu {row} {onclose}>
  <Usage />
  {#if offered.length || !wide.current}
    <div class="card">
      {#if !wide.current}<Row icon={NotebookPen} title={t.panels.notebook} href={link({})} onclick={onclose} />{/if}
      {#each offered as view (view)}<Row icon={ICONS[view]} title={t.views[view]} onclick={() => open(view)} />{/each}
    </div>
  {/if}
  <SessionGateway {row} />
  <InSessionMenu session={row.session} {onclose} />
</SessionMenu>
