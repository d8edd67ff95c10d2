<script lang="ts">
  import { KeyRound, Share, SquarePlus } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import { entry } from './entry.svelte';
  import type { Invitation } from './invitation';
  import PairingCode from './PairingCode.svelte';

  const { invitation }: { invitation: Invitation } = $props();
</script>

<h1>{t.installFirst}</h1>
<p class="lead">{t.installLead}</p>
<div class="card">
  <Row icon={Share} title={t.installShare} />
  <Row icon={SquarePlus} title={t.installAdd} />
  <Row icon={KeyRound} title={t.installCode} />
</div>
<PairingCode code={invitation.code} />
<Button onclick={() => entry.accept(invitation)}>{t.pairInBrowser}</Button>

<style>
  .card {
    text-align: start;
  }
</style>
