<script lang="ts">
  import { ChevronsUpDown, Laptop, Plus } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from './computer.svelte';
  import { computers } from './computers.svelte';

  const computer = useComputer();
  const elsewhere = $derived(computers.all.reduce((sum, other) => sum + (other === computer ? 0 : other.waiting), 0));
  let open = $state(false);
  const close = () => (open = false);
</script>

<button class="row" aria-haspopup="dialog" aria-label="{t.computers}: {computer.name}" onclick={() => (open = true)}>
  <span class={['logo', { online: computer.connection.online }]}><img src="./icon.svg" alt="" /></span>
  <span class="clip">{computer.name}</span>
  {#if elsewhere}<span class="badge">{elsewhere}</span>{/if}
  <span class="note"><Icon icon={ChevronsUpDown} size={15} /></span>
</button>

{#if open}
  <Sheet title={t.computers} onclose={close}>
    <div class="card">
      {#each computers.all as other (other)}
        <Row
          icon={Laptop}
          title={other.name}
          detail="{t.status[other.connection.status]} · {new URL(other.saved.address).host}"
          href={other.link('home')}
          selected={other === computer}
          onclick={close}
        >
          {#if other.waiting}<span class="badge">{other.waiting}</span>{/if}
        </Row>
      {/each}
      <Row icon={Plus} title={t.addComputer} href={computer.link('pair')} />
    </div>
  </Sheet>
{/if}

<style>
  button {
    gap: 10px;
    min-width: 0;
    height: var(--tap);
    padding: 0 8px 0 6px;
    border-radius: var(--radius-s);
    font-weight: 600;
  }
  .logo {
    flex: none;
    filter: grayscale(1);
    opacity: 0.6;
  }
  .online {
    filter: none;
    opacity: 1;
  }
  img {
    display: block;
    width: 26px;
    height: 26px;
  }
</style>
