<script lang="ts">
  import encodeQR from 'qr';
  import { t } from '../../i18n/index.svelte';
  import { keep, recall } from '../../lib/storage';
  import { Query } from '../../link/query.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { readAddress } from '../computers/invitation';
  import PairingCode from '../computers/PairingCode.svelte';

  /** A code lasts five minutes. The two clocks may differ, so its `expires_at` is no guide. */
  const RENEW_MS = 4 * 60_000;
  const { connection, saved } = useComputer();
  const key = `${saved.id}.public-address`;
  const pairing = new Query(connection, () => connection.call('pair_start', {}));
  let typed = $state(recall<string>(key) ?? saved.address);
  const address = $derived(readAddress(typed) ?? saved.address);

  $effect(() => {
    const timer = setInterval(() => pairing.refresh(), RENEW_MS);
    return () => clearInterval(timer);
  });
</script>

<Loaded query={pairing}>
  {#snippet children({ code })}
    {const link = $derived(`${address}remote?pair=${code}`)}
    <img src="data:image/svg+xml,{encodeURIComponent(encodeQR(link, 'svg'))}" alt={t.pairingQr} />
    <PairingCode {code} />
    <p class="note">{t.inviteText}</p>
    <div class="row">
      <input class="field" aria-label={t.publicAddress} bind:value={typed} oninput={() => keep(key, typed)} />
      <CopyButton text={link} label={t.copyLink} />
    </div>
    {#if /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/.test(address)}<Notice tone="warn">
        {t.loopbackOnly}
      </Notice>{/if}
  {/snippet}
</Loaded>

<style>
  img {
    align-self: center;
    width: 208px;
    height: 208px;
    padding: 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: #fff;
  }
  p {
    margin-top: -8px;
    text-align: center;
  }
</style>
