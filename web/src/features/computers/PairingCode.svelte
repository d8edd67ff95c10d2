<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';

  const { code }: { code: string } = $props();
</script>

<div class="row">
  <output class="mono" aria-label={t.pairingCode}>{code.slice(0, 4)} {code.slice(4)}</output>
  <CopyButton text={code} />
</div>

<style>
  div {
    justify-content: center;
    padding: 6px 0 6px 36px;
  }
  output {
    font-size: var(--text-xl);
    font-weight: 600;
    letter-spacing: 0.08em;
  }
</style>
