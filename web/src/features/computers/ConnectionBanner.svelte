<script lang="ts">
  import { WifiOff } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { useComputer } from './computer.svelte';

  /** Most drops heal before anyone needs to know. */
  const GRACE_MS = 1000;
  const computer = useComputer();
  const { connection } = computer;
  let overdue = $state(false);

  $effect(() => {
    if (connection.online) return void (overdue = false);
    const timer = setTimeout(() => (overdue = true), GRACE_MS);
    return () => clearTimeout(timer);
  });
</script>

<div role="status">
  {#if overdue}
    <p class="row">
      <Icon icon={WifiOff} size={16} />
      {#if connection.status === 'revoked'}
        <span class="grow">{t.revoked(computer.name)}</span>
        <a href={computer.link('pair')}>{t.pairAgain}</a>
      {:else if connection.status === 'incompatible'}
        <span class="grow">{t.incompatible(computer.name)}</span>
      {:else}
        <span class="grow">{(connection.trouble ? t.trouble[connection.trouble] : t.offline)(computer.name)}</span>
        <button onclick={() => connection.probe()}>{t.retry}</button>
      {/if}
    </p>
  {/if}
</div>

<style>
  p {
    padding: 8px 0 8px var(--gutter);
    background: var(--warn-soft);
    color: var(--warn);
    font-size: var(--text-s);
    line-height: 1.3;
  }
  a,
  button {
    margin-block: -8px;
    padding: 10px var(--gutter);
    font-weight: 650;
  }
</style>
