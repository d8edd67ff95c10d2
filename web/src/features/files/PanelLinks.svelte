<script lang="ts">
  import { FolderOpen, GitCompareArrows, NotebookPen, SquareTerminal } from 'lucide';
  import { route, type Panel } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';

  const ICONS = { changes: GitCompareArrows, files: FolderOpen, terminal: SquareTerminal, notebook: NotebookPen };
  const { panels, link }: { panels: readonly Panel[]; link(panel?: Panel): string } = $props();
</script>

{#each panels as panel (panel)}
  {const open = $derived(route.params.panel === panel)}
  <Button
    icon={ICONS[panel]}
    label={t.panels[panel]}
    href={link(open ? undefined : panel)}
    aria-current={open || undefined}
  />
{/each}
