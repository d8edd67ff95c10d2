<script lang="ts">
  import { ScanLine } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { ownAddress } from '../../link/direct';
  import { isRelay } from '../../link/relayed';
  import Button from '../../ui/Button.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { computers } from './computers.svelte';
  import { entry } from './entry.svelte';
  import InstallFirst from './InstallFirst.svelte';
  import { looksRelayed, readAddress, readInvitation, readLink } from './invitation';

  const current = $derived(computers.find(route.computer));
  let text = $derived(entry.unspentLink);
  let address = $state(computers.find(route.computer)?.saved.address ?? ownAddress());
  let busy = $state(false);
  let scanning = $state(false);
  let atRelay = $state(false);
  void isRelay(ownAddress()).then((answer) => (atRelay = answer));

  async function pair(typed: string) {
    scanning = false;
    const invitation = readInvitation(typed, readAddress(address));
    if (!invitation && looksRelayed(typed)) return void (entry.error = t.brokenLink);
    if (!invitation) return void (entry.error = readAddress(address) ? t.notACode : t.notAnAddress);
    busy = true;
    await entry.accept(invitation);
    busy = false;
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void pair(text);
  }

  function leave() {
    entry.dismiss();
    if (current) go(current.link('home'));
  }
</script>

<main class="scroll center">
  <div class="stack panel">
    <img src="./icon.svg" alt="" width="56" height="56" />
    {#if entry.held}
      <InstallFirst invitation={entry.held} />
    {:else}
      <h1>{current ? t.addComputer : t.welcome}</h1>
      <p class="lead">{atRelay ? t.pairLeadAtRelay : t.pairLead}</p>
      <form class="stack" onsubmit={submit}>
        <label>
          {t.codeOrLink}
          <input
            class="field"
            bind:value={text}
            placeholder={atRelay ? t.pasteLink : 'ABCD EFGH'}
            autocomplete="one-time-code"
            autocapitalize="characters"
            spellcheck="false"
          />
        </label>
        {#if current && !atRelay && !readLink(text)}
          <label>
            {t.computerAddress}
            <input class="field" bind:value={address} inputmode="url" autocapitalize="off" spellcheck="false" />
          </label>
        {/if}
        {#if entry.error}<Notice tone="danger">{entry.error}</Notice>{/if}
        <Button kind="primary" type="submit" disabled={busy}>{t.pair}</Button>
        <Button icon={ScanLine} onclick={() => (scanning = true)}>{t.scan}</Button>
        {#if current}<Button kind="quiet" onclick={leave}>{t.cancel}</Button>{/if}
      </form>
      <p class="note">{t.onThisComputer} <code>jucode open</code></p>
    {/if}
  </div>
</main>

{#if scanning}
  <Sheet title={t.scan} onclose={() => (scanning = false)}>
    <Lazy load={() => import('./Scanner.svelte')}>
      {#snippet children({ default: Scanner })}<Scanner onscan={pair} />{/snippet}
    </Lazy>
  </Sheet>
{/if}

<style>
  .panel {
    width: min(100%, 400px);
    padding: 32px 24px calc(32px + var(--safe-bottom));
    text-align: center;
  }
  img {
    margin: 0 auto 8px;
  }
  .panel :global(h1) {
    font-size: var(--text-xl);
    letter-spacing: -0.02em;
    line-height: 1.2;
  }
  .panel :global(.lead) {
    margin-bottom: 12px;
    color: var(--muted);
  }
  label {
    font-size: var(--text-s);
    font-weight: 550;
    text-align: start;
  }
  input {
    min-height: 46px;
    margin-top: 6px;
    font-size: 1rem;
    font-weight: 400;
  }
  .note {
    margin-top: 16px;
  }
  code {
    padding: 3px 6px;
    border-radius: 6px;
    background: var(--hover);
    color: var(--ink);
    white-space: nowrap;
  }
</style>
