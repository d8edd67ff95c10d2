<!-- @component An agent's picture. An icon that can't be drawn leaves the face of its seed. -->
<script lang="ts" module>
  import type { Agent } from '../../../protocol';

  /** What decides how an agent looks. */
  export type Look = Pick<Agent, 'id' | 'icon' | 'color' | 'avatar_seed'>;
</script>

<script lang="ts">
  import Icon from '../../../ui/Icon.svelte';
  import { faceOf, inkOn } from './face';

  const { agent, size = 36 }: { agent: Look; size?: number } = $props();
  const { icon } = $derived(agent);
  const face = $derived(faceOf(agent.avatar_seed ?? agent.id));
  const color = $derived(/^#[\da-f]{6}$/i.exec(agent.color ?? '')?.[0] ?? face.color);
  const letters = $derived(icon?.kind === 'slug' ? firstLetters(icon.value) : []);
  const builtin = $derived(icon?.kind === 'builtin' && icon.id);
  const markup = $derived(icon?.kind === 'svg' && icon.markup);

  /** An emoji can be many code points. */
  function firstLetters(text: string) {
    return [...new Intl.Segmenter().segment(text.trim())].slice(0, 2).map(({ segment }) => segment);
  }
</script>

{#snippet generated()}<svg viewBox="0 0 24 24"><path d={face.path} /></svg>{/snippet}

<span class="center" aria-hidden="true" style:--size="{size}px" style:background={color} style:color={inkOn(color)}>
  {#if letters.length}
    <b style:font-size="{size * (letters.length > 1 ? 0.38 : 0.56)}px">{letters.join('')}</b>
  {:else if builtin}
    {#await import('./icons') then { ICONS }}
      {const known = $derived(ICONS.get(builtin))}
      {#if known}<Icon icon={known} size={size * 0.6} />{:else}{@render generated()}{/if}
    {:catch}{@render generated()}{/await}
  {:else if markup}
    {#await import('../../files/svg') then { svgImage }}
      {const src = $derived(svgImage(markup))}
      {#if src}<img {src} alt="" />{:else}{@render generated()}{/if}
    {:catch}{@render generated()}{/await}
  {:else}
    {@render generated()}
  {/if}
</span>

<style>
  span {
    flex: none;
    width: var(--size);
    height: var(--size);
    overflow: hidden;
    border-radius: 30%;
    line-height: 1;
    white-space: nowrap;
    user-select: none;
  }
  svg {
    width: 100%;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.8;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  img {
    width: calc(var(--size) * 0.72);
    height: calc(var(--size) * 0.72);
    object-fit: contain;
  }
</style>
