<!-- @component A message in a conversation that a timer, a schedule, an agent or an answer sent. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Avatar from './avatar/Avatar.svelte';
  import { describeDelivery, type Delivery } from './delivery';

  const FOLDED_CHARACTERS = 600;
  const { delivery }: { delivery: Delivery } = $props();
  const computer = useComputer();
  const { icon, sender, about, text, agent: id } = $derived(describeDelivery(delivery, computer.agents));
  const agent = $derived(computer.agents.get(id));
  const start = $derived(new RegExp(`^.{0,${FOLDED_CHARACTERS}}`, 'su').exec(text)?.[0] ?? '');
  let whole = $state(false);
</script>

<article aria-label={sender}>
  {#if agent}
    <a class="row note sender" href={computer.link('agent', { id })}>
      <Avatar {agent} size={18} /><span class="clip">{sender}</span>
    </a>
  {:else}
    <div class="row note sender"><Icon {icon} size={16} /><span class="clip">{sender}</span></div>
  {/if}
  {#if about}<p class="note" dir="auto">{about}</p>{/if}
  <p dir="auto">{whole || start === text ? text : `${start}…`}</p>
  {#if start !== text}
    <button class="note" aria-expanded={whole} onclick={() => (whole = !whole)}>
      {whole ? t.showLess : t.showAll}
    </button>
  {/if}
</article>

<style>
  article {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 10px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }
  .sender {
    color: var(--accent);
    font-weight: 550;
  }
  p {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  button {
    padding-block: 4px;
  }
</style>
