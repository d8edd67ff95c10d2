<!-- @component Chooses how an agent looks. Nothing changes until it is saved. -->
<script lang="ts">
  import { Dices } from 'lucide';
  import { untrack } from 'svelte';
  import { ta } from '../../../i18n/agents';
  import { t } from '../../../i18n/index.svelte';
  import { randomId } from '../../../lib/bytes';
  import type { Icon as AgentIcon } from '../../../protocol';
  import Button from '../../../ui/Button.svelte';
  import Field from '../../../ui/Field.svelte';
  import Icon from '../../../ui/Icon.svelte';
  import Notice from '../../../ui/Notice.svelte';
  import Segmented from '../../../ui/Segmented.svelte';
  import Sheet from '../../../ui/Sheet.svelte';
  import { svgImage } from '../../files/svg';
  import Avatar, { type Look } from './Avatar.svelte';
  import { COLORS, faceOf } from './face';
  import { ICONS } from './icons';

  const LONGEST_SLUG = 32;
  const LARGEST_SVG_BYTES = 8192;
  const EMOJI = ['🦉', '🐙', '🦊', '🐝', '🌙', '🧹', '🔭'];

  /** `onsave` tells whether it worked. */
  const {
    agent,
    onsave,
    onclose,
  }: { agent: Look; onsave(look: Omit<Look, 'id'>): Promise<boolean> | boolean; onclose(): void } = $props();
  const before = untrack(() => agent);
  let kind = $state<AgentIcon['kind'] | 'face'>(before.icon?.kind ?? 'face');
  let seed = $state(before.avatar_seed);
  let color = $state(before.color ?? null);
  let id = $state(before.icon?.kind === 'builtin' ? before.icon.id : 'bot');
  let value = $state(before.icon?.kind === 'slug' ? before.icon.value : '');
  let markup = $state(before.icon?.kind === 'svg' ? before.icon.markup : '');

  const icon = $derived.by((): AgentIcon | null => {
    if (kind === 'builtin') return { kind, id };
    if (kind === 'slug') return { kind, value: value.trim() };
    return kind === 'svg' ? { kind, markup: markup.trim() } : null;
  });
  const look = $derived({ icon, color, avatar_seed: seed });
  const empty = $derived((kind === 'slug' && !value.trim()) || (kind === 'svg' && !markup.trim()));
  const fault = $derived.by(() => {
    if (icon?.kind !== 'svg' || empty) return undefined;
    if (new Blob([icon.markup]).size > LARGEST_SVG_BYTES) return ta.svgTooLarge;
    return svgImage(icon.markup) ? undefined : ta.notSvg;
  });

  async function save() {
    if (await onsave(look)) onclose();
  }
</script>

<Sheet title={ta.avatar} {onclose}>
  <div class="center"><Avatar agent={{ id: agent.id, ...look }} size={76} /></div>
  <Segmented
    label={ta.avatar}
    options={(['face', 'builtin', 'slug', 'svg'] as const).map((kind) => [kind, ta.avatarKinds[kind]])}
    value={kind}
    onchange={(chosen) => (kind = chosen)}
  />
  {#if kind === 'face'}
    <Button icon={Dices} onclick={() => (seed = randomId(8))}>{ta.anotherFace}</Button>
  {:else if kind === 'builtin'}
    <div class="choices">
      {#each ICONS as [name, icon] (name)}
        <button class="center" aria-label={name} aria-pressed={name === id} onclick={() => (id = name)}>
          <Icon {icon} size={20} />
        </button>
      {/each}
    </div>
  {:else if kind === 'slug'}
    <div class="choices">
      {#each EMOJI as emoji (emoji)}
        <button class="center" aria-pressed={emoji === value} onclick={() => (value = emoji)}>{emoji}</button>
      {/each}
    </div>
    <input
      class="field"
      aria-label={ta.emojiOrLetters}
      placeholder={ta.emojiOrLetters}
      maxlength={LONGEST_SLUG}
      bind:value
    />
  {:else}
    <Field label={ta.svgMarkup} hint={ta.svgHint}>
      {#snippet children(field)}<textarea {...field} spellcheck="false" bind:value={markup}></textarea>{/snippet}
    </Field>
    {#if fault}<Notice tone="danger">{fault}</Notice>{/if}
  {/if}
  <div class="colors" role="group" aria-label={ta.color}>
    {#each COLORS as option, index (option)}
      <button
        aria-label={ta.colors[index]}
        aria-pressed={option === color}
        style:--color={option}
        onclick={() => (color = option === color ? null : option)}
      ></button>
    {/each}
    <label class={{ chosen: color && !COLORS.includes(color) }} title={ta.otherColor}>
      <input
        type="color"
        aria-label={ta.otherColor}
        bind:value={() => color ?? faceOf(seed ?? agent.id).color, (picked) => (color = picked)}
      />
    </label>
  </div>
  {#snippet footer()}<Button kind="primary" disabled={empty || Boolean(fault)} onclick={save}>
      {t.save}
    </Button>{/snippet}
</Sheet>

<style>
  .choices {
    display: grid;
    grid-template-columns: repeat(7, 1fr);
    gap: 2px;
  }
  .choices button {
    height: 44px;
    border-radius: 10px;
    font-size: 22px;
  }
  .choices [aria-pressed='true'] {
    background: var(--accent-soft);
    box-shadow: inset 0 0 0 1.5px var(--accent);
    color: var(--accent);
  }
  .colors {
    display: grid;
    grid-template-columns: repeat(9, 1fr);
    gap: 2px;
  }
  .colors > * {
    position: relative;
    aspect-ratio: 1;
    padding: 4px;
    border: 2px solid transparent;
    border-radius: 50%;
    background: var(--color, conic-gradient(#d2596b, #e0b030, #2f8f74, #4a76d0, #d2596b)) content-box;
  }
  .colors [aria-pressed='true'],
  .chosen,
  label:focus-within {
    border-color: var(--ink);
  }
  [type='color'] {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    cursor: pointer;
    opacity: 0;
  }
</style>
