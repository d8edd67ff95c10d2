<script lang="ts">
  import { Archive, ArchiveRestore, Pencil, Power, Trash2 } from 'lucide';
  import { untrack, type Snippet } from 'svelte';
  import { go, route } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import type { SessionRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { row, onclose, children }: { row: SessionRow; onclose(): void; children?: Snippet } = $props();
  const computer = useComputer();
  const { connection } = computer;
  const { session } = untrack(() => row);
  let title = $state(untrack(() => row.title ?? ''));
  let step = $state<'menu' | 'rename' | 'delete'>('menu');

  const setArchived = (archived: boolean) => attempt(() => connection.call('session_meta', { session, archived }));

  function leave() {
    if (route.params.id === session) go(computer.link('home'), { replace: true });
  }

  async function rename(event: SubmitEvent) {
    event.preventDefault();
    if (await attempt(() => connection.call('session_meta', { session, title: title.trim() }))) onclose();
  }

  async function toggleArchived() {
    const archived = !row.archived;
    if (!(await setArchived(archived))) return;
    onclose();
    if (!archived) return;
    toast(t.archivedToast, { label: t.undo, run: () => setArchived(false) });
    leave();
  }

  async function end() {
    if (await attempt(() => connection.call('session_close', { session }))) onclose();
  }

  async function erase() {
    if (!(await attempt(() => connection.call('session_delete', { session })))) return;
    computer.drafts.of(session).clear();
    leave();
  }
</script>

{#if step === 'delete'}
  <Confirm title={t.deleteSession} text={t.deleteSessionText} action={t.delete} onconfirm={erase} {onclose} />
{:else if step === 'rename'}
  <Sheet title={t.rename} {onclose}>
    <form class="stack" onsubmit={rename}>
      <input class="field" data-focus aria-label={t.title} placeholder={t.automaticTitle} bind:value={title} />
      <Button kind="primary" type="submit">{t.save}</Button>
    </form>
  </Sheet>
{:else}
  <Sheet title={row.title ?? t.untitled} {onclose}>
    {@render children?.()}
    <div class="card">
      <Row icon={Pencil} title={t.rename} onclick={() => (step = 'rename')} />
      <Row
        icon={row.archived ? ArchiveRestore : Archive}
        title={row.archived ? t.unarchive : t.archive}
        onclick={toggleArchived}
      />
      {#if row.open}<Row icon={Power} title={t.endSession} detail={t.endSessionDetail} onclick={end} />{/if}
      <Row icon={Trash2} title={t.delete} danger onclick={() => (step = 'delete')} />
    </div>
  </Sheet>
{/if}
