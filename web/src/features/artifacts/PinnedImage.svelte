<!-- @component A picture with its comments' numbers on it. A tap or the arrow keys place the next one. -->
<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import type { Anchor, Comment } from '../../protocol';

  interface Props {
    src: string;
    name: string;
    comments: Comment[];
    anchor?: Anchor;
  }

  const STEP = 0.02;
  const MOVES: Partial<Record<string, [number, number]>> = {
    ArrowLeft: [-STEP, 0],
    ArrowRight: [STEP, 0],
    ArrowUp: [0, -STEP],
    ArrowDown: [0, STEP],
  };

  let { src, name, comments, anchor = $bindable() }: Props = $props();
  const from = $derived(anchor?.kind === 'point' ? anchor : { x: 0.5, y: 0.5 });
  const within = (share: number) => Math.round(Math.min(1, Math.max(0, share)) * 1000) / 1000;
  const point = (x: number, y: number) => (anchor = { kind: 'point', x: within(x), y: within(y) });

  function onclick({ currentTarget, clientX, clientY, detail }: MouseEvent & { currentTarget: Element }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const byKeyboard = detail === 0;
    if (byKeyboard) point(from.x, from.y);
    else point((clientX - left) / width, (clientY - top) / height);
  }

  function onkeydown(event: KeyboardEvent) {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    point(from.x + move[0], from.y + move[1]);
  }
</script>

{#snippet mark(place: Anchor | null | undefined, text: string | number)}
  {#if place?.kind === 'point'}
    <span class="badge" aria-hidden="true" style:left="{place.x * 100}%" style:top="{place.y * 100}%">{text}</span>
  {/if}
{/snippet}

<div>
  <button aria-label={tn.pointAt(name)} {onclick} {onkeydown}><img {src} alt={name} /></button>
  {#each comments as { comment, anchor }, index (comment)}{@render mark(anchor, index + 1)}{/each}
  {@render mark(anchor, '+')}
</div>

<style>
  div {
    position: relative;
    align-self: center;
    max-width: 100%;
  }
  button {
    display: block;
    cursor: crosshair;
  }
  img {
    display: block;
    max-width: 100%;
    max-height: calc(var(--view-height) * 0.55);
    border-radius: var(--radius-s);
    outline: 1px solid var(--line);
    background: #ffffff;
  }
  span {
    position: absolute;
    box-shadow:
      0 0 0 2px #ffffff,
      var(--shadow);
    translate: -50% -50%;
    pointer-events: none;
  }
</style>
