<!-- @component A form's control under its label. The control takes the attributes that tie it to both texts. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    label: string;
    hint?: string;
    children: Snippet<[{ id: string; class: string; 'aria-describedby'?: string }]>;
  }

  const { label, hint, children }: Props = $props();
  const id = $props.id();
</script>

<div>
  <label for={id}>{label}</label>
  {@render children({ id, class: 'field', 'aria-describedby': hint && `${id}-hint` })}
  {#if hint}<p id="{id}-hint" class="note">{hint}</p>{/if}
</div>

<style>
  div {
    display: grid;
    align-content: start;
    gap: 5px;
    min-width: 0;
  }
  label,
  p {
    padding-inline: 4px;
  }
  label {
    color: var(--muted);
    font-size: var(--text-s);
    font-weight: 600;
  }
  p {
    font-size: var(--text-xs);
  }
</style>
