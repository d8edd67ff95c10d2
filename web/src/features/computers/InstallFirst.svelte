<script lang="ts">
  import { KeyRound, Link, Share, SquarePlus } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Row from '../../ui/Row.svelte';
  import { entry } from './entry.svelte';
  import { writeLink, type Invitation } from './invitation';
  import PairingCode from './PairingCode.svelte';

  const { invitation }: { invitation: Invitation } = $props();
</script>

<h1>{t.installFirst}</h1>
<p class="lead">{t.installLead}</p>
<div class="card">
  {#if invitation.host}
    <Row icon={Link} title={t.copyLink}>
      {#snippet action()}<CopyButton text={writeLink(invitation)} label={t.copyLink} />{/snippet}
    </Row>
  {/if}
  <Row icon={Share} title={t.installShare} />
  <Row icon={SquarePlus} title={t.installAdd} />
  <Row icon={KeyRound} title={invitation.host ? t.installLink : t.installCode} />
</div>
{#if !invitation.host}<PairingCode code={invitation.code} />{/if}
<Button onclick={() => entry.accept(invitation)}>{t.pairInBrowser}</Button>

<style>
  .card {
    text-align: start;
  }
</style>
