<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { keep, recall } from '../../lib/storage';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { readAddress, writeLink } from '../computers/invitation';
  import PairingCode from '../computers/PairingCode.svelte';
  import { freshCode } from './codes.svelte';
  import PairingQr from './PairingQr.svelte';

  const { connection, saved } = useComputer();
  const key = `${saved.id}.public-address`;
  const pairing = freshCode(connection, 'pair_start');
  let typed = $state(recall<string>(key) ?? saved.address);
  const address = $derived(readAddress(typed) ?? saved.address);
</script>

<Loaded query={pairing}>
  {#snippet children({ code })}
    {const link = $derived(writeLink({ kind: 'pair', address, code }))}
    <PairingQr {link} />
    <PairingCode {code} />
    <p class="note">{t.inviteText}</p>
    <div class="row">
      <input class="field" aria-label={t.publicAddress} bind:value={typed} oninput={() => keep(key, typed)} />
      <CopyButton text={link} label={t.copyLink} />
    </div>
    {#if /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/.test(address)}
      <Notice tone="warn">{t.loopbackOnly}</Notice>
    {/if}
  {/snippet}
</Loaded>

<style>
  p {
    margin-top: -8px;
    text-align: center;
  }
</style>
