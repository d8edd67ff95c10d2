<script lang="ts">
  import { FolderOpen, GitCompareArrows, SquareTerminal } from 'lucide';
  import { route, type Panel } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { wide } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';

  const ICONS = { changes: GitCompareArrows, files: FolderOpen, terminal: SquareTerminal };
  const { link, all = false }: { link(panel?: Panel): string; all?: boolean } = $props();
  // A phone's bar needs its room for the title. The panel has tabs for the rest.
  const panels = $derived<Panel[]>(all || wide.current ? ['changes', 'files', 'terminal'] : ['changes']);
</script>

{#each panels as panel (panel)}
  {const open = $derived(route.panel === panel)}
  <Button
    icon={ICONS[panel]}
    label={t.panels[panel]}
    href={link(open ? undefined : panel)}
    aria-current={open || undefined}
  />
{/each}
