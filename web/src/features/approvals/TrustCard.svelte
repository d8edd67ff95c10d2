<script lang="ts">
  import { ShieldQuestionMark } from 'lucide';
  import { te } from '../../i18n/engine';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';

  const { session, cwd, repository }: { session: string; cwd: string; repository: string | null } = $props();
  const computer = useComputer();
  let whole = $state(false);

  const answer = (word: string) =>
    attempt(() => computer.connection.call('command', { session, input: `/trust ${word}` }));
</script>

<AskCard icon={ShieldQuestionMark} title={te.trustTitle}>
  <p class="note aside"><code>{computer.shortPath(cwd)}</code> {te.trustText}</p>
  {#if repository && repository !== cwd}
    <label class="row note aside">
      <input type="checkbox" bind:checked={whole} />
      {te.trustRepository(computer.shortPath(repository))}
    </label>
  {/if}
  {#snippet answers()}
    <Button onclick={() => answer('no')}>{te.distrust}</Button>
    <Button kind="primary" onclick={() => answer(whole ? 'repo' : 'yes')}>{te.trust}</Button>
  {/snippet}
</AskCard>

<style>
  code {
    display: block;
    color: var(--ink);
  }
  label {
    min-height: calc(var(--tap) - 8px);
  }
</style>
