<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { freshCode } from './codes.svelte';
  import PairingQr from './PairingQr.svelte';

  const pairing = freshCode(useComputer().connection, 'pair_link');
</script>

<Loaded query={pairing}>
  {#snippet children({ link })}
    <PairingQr {link} />
    <p class="note">{t.relayInviteText}</p>
    <div class="row">
      <input class="field" aria-label={t.pairingLink} readonly value={link} />
      <CopyButton text={link} label={t.copyLink} />
    </div>
  {/snippet}
</Loaded>

<style>
  p {
    text-align: center;
  }
</style>
