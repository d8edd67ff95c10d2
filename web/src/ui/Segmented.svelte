<!-- @component One of a few choices, all in view. -->
<script lang="ts" generics="T extends string">
  interface Props {
    label: string;
    options: [value: T, text: string][];
    value: T;
    onchange(value: T): void;
  }

  const { label, options, value, onchange }: Props = $props();
</script>

<div role="group" aria-label={label}>
  {#each options as [option, text] (option)}
    <button type="button" aria-pressed={option === value} onclick={() => onchange(option)}>{text}</button>
  {/each}
</div>

<style>
  div {
    display: flex;
    padding: 3px;
    overflow-x: auto;
    border-radius: 10px;
    background: var(--hover);
  }
  button {
    flex: auto;
    height: calc(var(--tap) - 6px);
    padding: 0 12px;
    border-radius: var(--radius-s);
    color: var(--muted);
    font-size: var(--text-s);
    font-weight: 550;
    text-align: center;
    white-space: nowrap;
  }
  [aria-pressed='true'] {
    background: light-dark(#ffffff, #3b3d3b);
    box-shadow: 0 1px 2px #0000001f;
    color: var(--ink);
  }
</style>
