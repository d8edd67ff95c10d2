<!-- @component A setting and its value, which opens its picker. -->
<script lang="ts">
  import { ChevronRight, type IconNode } from 'lucide';
  import Icon from './Icon.svelte';
  import Row from './Row.svelte';

  const { value, ...row }: { icon?: IconNode; title: string; detail?: string; value: string; onclick(): void } =
    $props();
</script>

<Row {...row}>
  <span class="value clip">{value}</span>
  <span class="note"><Icon icon={ChevronRight} size={16} /></span>
</Row>

<style>
  .value {
    max-width: 55%;
    margin-right: -6px;
    color: var(--muted);
  }
</style>
