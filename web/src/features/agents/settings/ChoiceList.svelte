<!-- @component Texts that each have one of a few choices, such as paths or commands, and a line that adds one. -->
<script lang="ts" generics="T extends string">
  import { X } from 'lucide';
  import { untrack } from 'svelte';
  import { ta } from '../../../i18n/agents';
  import { t } from '../../../i18n/index.svelte';
  import Button from '../../../ui/Button.svelte';
  import Section from '../../../ui/Section.svelte';
  import { toast } from '../../../ui/toasts.svelte';

  type Item = [text: string, choice: T];

  interface Props {
    title: string;
    hint: string;
    items: Item[];
    /** A new item starts with the first. */
    choices: [[value: T, text: string], ...[value: T, text: string][]];
    /** Names the line that adds one. */
    adding: string;
    /** What is typed, as it is stored. */
    tidy(text: string): string;
    /** Tells whether it worked. */
    onchange(items: Item[]): Promise<boolean>;
  }

  const { title, hint, items, choices, adding, tidy, onchange }: Props = $props();
  let typed = $state('');
  let chosen = $state(untrack(() => choices[0][0]));

  const without = (text: string) => items.filter(([other]) => other !== text);

  async function add(event: SubmitEvent) {
    event.preventDefault();
    const text = tidy(typed.trim());
    if (await onchange([...without(text), [text, chosen]])) typed = '';
  }

  async function choose(index: number, [text, before]: Item, select: HTMLSelectElement) {
    if (!(await onchange(items.with(index, [text, select.value as T])))) select.value = before;
  }

  async function remove(index: number, item: Item) {
    if (!(await onchange(items.toSpliced(index, 1)))) return;
    toast(ta.removed(item[0]), { label: t.undo, run: () => onchange(items.toSpliced(index, 0, item)) });
  }
</script>

<Section {title}>
  <div class="card">
    {#each items as item, index (`${index} ${item[0]}`)}
      <div class="row item">
        <code class="grow">{item[0]}</code>
        <select
          aria-label={item[0]}
          value={item[1]}
          onchange={({ currentTarget }) => choose(index, item, currentTarget)}
        >
          {#each choices as [value, text] (value)}<option {value}>{text}</option>{/each}
        </select>
        <Button small icon={X} label={t.removeNamed(item[0])} onclick={() => remove(index, item)} />
      </div>
    {/each}
    <form class="row" aria-label={title} onsubmit={add}>
      <input
        class="grow"
        aria-label={adding}
        placeholder={adding}
        autocapitalize="off"
        spellcheck="false"
        bind:value={typed}
      />
      {#if typed.trim()}
        <select aria-label={title} bind:value={chosen}>
          {#each choices as [value, text] (value)}<option {value}>{text}</option>{/each}
        </select>
        <Button small kind="primary" type="submit">{ta.add}</Button>
      {/if}
    </form>
  </div>
  <p class="note aside">{hint}</p>
</Section>

<style>
  .row {
    gap: 6px;
    min-height: calc(var(--tap) + 6px);
    padding-right: 6px;
  }
  .item {
    border-bottom: 1px solid var(--line);
  }
  code,
  input {
    padding: 8px 0 8px 14px;
    overflow-wrap: anywhere;
  }
  input {
    align-self: stretch;
    border-radius: var(--radius);
    outline-offset: -2px;
  }
  select {
    height: calc(var(--tap) - 8px);
    padding-inline: 6px;
    border-radius: var(--radius-s);
    background: var(--sunken);
  }
</style>
