<script lang="ts">
  import encodeQR from 'qr';
  import { t } from '../../i18n/index.svelte';

  const { link }: { link: string } = $props();
</script>

<img src="data:image/svg+xml,{encodeURIComponent(encodeQR(link, 'svg'))}" alt={t.pairingQr} />

<style>
  img {
    align-self: center;
    width: 232px;
    height: 232px;
    padding: 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: #fff;
  }
</style>
