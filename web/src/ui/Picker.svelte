<!-- @component A sheet with a few choices. Picking one closes it. -->
<script lang="ts" generics="T">
  import Row from './Row.svelte';
  import Sheet from './Sheet.svelte';

  interface Props {
    title: string;
    options: { value: T; title: string; detail?: string }[];
    current: T;
    onpick(value: T): void;
    onclose(): void;
  }

  const { title, options, current, onpick, onclose }: Props = $props();

  function pick(value: T) {
    if (value !== current) onpick(value);
    onclose();
  }
</script>

<Sheet {title} {onclose}>
  <div class="card">
    {#each options as { value, ...option } (value)}
      <Row {...option} selected={value === current} onclick={() => pick(value)} />
    {/each}
  </div>
</Sheet>
