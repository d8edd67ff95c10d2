<script lang="ts">
  import { Bot, ShieldQuestionMark } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { safeLink } from '../../lib/links';
  import type { AlwaysScope, ApprovalRequest, Approve } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Diff from '../files/Diff.svelte';
  import AskCard from './AskCard.svelte';
  import { questionFor } from './call';
  import CallView from './CallView.svelte';
  import Origin from './Origin.svelte';

  interface Props {
    session: string;
    request: ApprovalRequest;
    /** The name of the subagent that asks. */
    subagent?: string;
    withSession?: boolean;
  }

  const { session, request, subagent, withSession }: Props = $props();
  const { connection } = useComputer();
  const { call_id, scopes } = $derived(request);
  const hunks = $derived(request.hunks ?? []);
  const url = $derived(safeLink(request.url ?? ''));
  let skipped = $state<Record<string, boolean>>({});
  const chosen = $derived(hunks.map(({ id }) => id).filter((id) => !skipped[id]));
  const partly = $derived(chosen.length < hunks.length);
  let choosingScope = $state(false);
  let busy = $state(false);

  async function answer(answer: Omit<Approve, 'session' | 'call_id'>) {
    [busy, choosingScope] = [true, false];
    busy = await attempt(() => connection.call('approve', { session, call_id, ...answer }));
  }

  const always = (always_scope?: AlwaysScope) => answer({ decision: 'allow', always: true, always_scope });
</script>

<AskCard icon={ShieldQuestionMark} title={questionFor(request)}>
  {#if request.subagent_id}<p class="row note aside"><Icon icon={Bot} size={16} />{t.bySubagent(subagent)}</p>{/if}
  {#if hunks.length > 1}
    {#each hunks as { id, file, header, lines }, index (id)}
      <div class={['card', { skipped: skipped[id] }]}>
        <label class="row">
          <input type="checkbox" bind:checked={() => !skipped[id], (checked) => (skipped[id] = !checked)} />
          <span class="grow mono">{file}</span>
          <span class="note">{t.hunkOf(index + 1, hunks.length)}</span>
        </label>
        <Diff diff={[header, ...lines].join('\n')} />
      </div>
    {/each}
  {:else}
    {const only = $derived(hunks[0] && [hunks[0].header, ...hunks[0].lines].join('\n'))}
    <CallView {session} call={{ ...request, diff: request.diff ?? only }} />
  {/if}
  {#if url}<a href={url} target="_blank" rel="noopener noreferrer">{url}</a>{/if}
  {#if withSession}<Origin {session} />{/if}
  {#snippet answers()}
    <Button disabled={busy} onclick={() => answer({ decision: 'deny' })}>{t.deny}</Button>
    {#if scopes.length && !partly}
      <Button disabled={busy} aria-haspopup="dialog" onclick={() => (choosingScope = true)}>{t.always}</Button>
    {/if}
    <Button
      kind="primary"
      disabled={busy || (partly && !chosen.length)}
      onclick={() => answer({ decision: 'allow', hunks: partly ? chosen : undefined })}
    >
      {partly ? t.allowSome(chosen.length, hunks.length) : t.allow}
    </Button>
  {/snippet}
</AskCard>

{#if choosingScope}
  <Sheet title={t.alwaysAllow} onclose={() => (choosingScope = false)}>
    <div class="card">
      {#each scopes as scope (scope)}<Row title={t.scopes[scope]} onclick={() => always(scope)} />{/each}
    </div>
  </Sheet>
{/if}

<style>
  label {
    min-height: var(--tap);
    padding: 4px 10px;
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
  .skipped {
    border-style: dashed;
    filter: grayscale(1);
  }
  a {
    color: var(--accent);
    overflow-wrap: anywhere;
    text-decoration: underline;
  }
</style>
