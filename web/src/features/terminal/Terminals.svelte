<!-- @component A folder's terminals. The daemon keeps them, so they are found again after a reload. -->
<script lang="ts">
  import { Plus, SquareTerminal, Trash2 } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import TerminalView from './TerminalView.svelte';

  const { cwd }: { cwd: string } = $props();
  const { connection } = useComputer();
  let terms = $state<string[]>([]);
  let chosen = $state<string>();
  let offered = false;
  const current = $derived(terms.find((term) => term === chosen) ?? terms.at(-1));

  async function open() {
    const { term } = await connection.call('term_open', { cwd, persist: true });
    connection.tell('term_detach', { term });
    terms.push((chosen = term));
  }

  const found = new Query(connection, async () => {
    // The daemon names a terminal's folder with its symlinks followed.
    const [list, folder] = await Promise.all([
      connection.call('term_list', {}),
      connection.call('fs_list', { path: cwd, dirs_only: true }),
    ]);
    terms = list.terms.filter((row) => row.cwd === cwd || row.cwd === folder.path).map(({ term }) => term);
    if (!terms.length && !offered) await attempt(open);
    return (offered = true);
  });

  function close(closed: string) {
    connection.tell('term_close', { term: closed });
    terms = terms.filter((term) => term !== closed);
  }

  function replace(term: string) {
    close(term);
    void attempt(open);
  }
</script>

<Loaded query={found}>
  {#if current}
    <div class="row bar">
      <div class="row grow tabs">
        {#each terms as term, index (term)}
          <Button small kind="quiet" aria-pressed={term === current} onclick={() => (chosen = term)}>
            {t.shell(index + 1)}
          </Button>
        {/each}
      </div>
      <Button small icon={Plus} label={t.newTerminal} data-terminal-exit onclick={() => attempt(open)} />
      <Button
        small
        icon={Trash2}
        label={t.closeTerminal}
        disabled={!connection.online}
        onclick={() => close(current)}
      />
    </div>
    {#key current}<TerminalView term={current} onreplace={() => replace(current)} />{/key}
  {:else}
    <Empty icon={SquareTerminal} title={t.noTerminals}>
      <Button onclick={() => attempt(open)}>{t.newTerminal}</Button>
    </Empty>
  {/if}
</Loaded>

<style>
  .bar {
    gap: 2px;
    padding: 3px 12px 3px 9px;
  }
  .tabs {
    gap: 2px;
    padding: 3px;
    overflow-x: auto;
  }
</style>
