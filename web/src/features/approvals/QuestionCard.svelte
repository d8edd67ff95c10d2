<script lang="ts">
  import { MessageCircleQuestionMark } from 'lucide';
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import type { ApprovalRequest, Decision } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AskCard from './AskCard.svelte';
  import Origin from './Origin.svelte';

  const { session, request, withSession }: { session: string; request: ApprovalRequest; withSession?: boolean } =
    $props();
  const { connection } = useComputer();
  const id = $props.id();
  const forms = $state(
    untrack(() => request.questions ?? []).map((asked) => ({ ...asked, picked: [] as string[], own: '' })),
  );
  type Form = (typeof forms)[number];
  let busy = $state(false);

  const answerOf = ({ picked, own }: Form) => [...picked, own.trim()].filter(Boolean).join(', ');

  function pick(form: Form, label: string, checked: boolean) {
    const others = form.multiSelect ? form.picked.filter((other) => other !== label) : [];
    form.picked = checked ? [...others, label] : others;
    if (!form.multiSelect) form.own = '';
  }

  async function answer(decision: Decision) {
    const answers =
      decision === 'allow' ? Object.fromEntries(forms.map((form) => [form.question, answerOf(form)])) : undefined;
    busy = true;
    busy = await attempt(() => connection.call('approve', { session, call_id: request.call_id, decision, answers }));
  }
</script>

<AskCard icon={MessageCircleQuestionMark} title={t.question}>
  {#each forms as form, index (index)}
    <fieldset class="stack">
      <legend>{form.question}</legend>
      {#each form.options as { label, description }, option (option)}
        <label class="row">
          <input
            type={form.multiSelect ? 'checkbox' : 'radio'}
            name="{id}-{index}"
            checked={form.picked.includes(label)}
            onchange={({ currentTarget }) => pick(form, label, currentTarget.checked)}
          />
          <span class="grow">{label}<span class="note">{description}</span></span>
        </label>
      {/each}
      <input
        class="field"
        aria-label={t.ownAnswer}
        placeholder={t.ownAnswer}
        bind:value={form.own}
        oninput={() => form.multiSelect || (form.picked = [])}
      />
    </fieldset>
  {/each}
  {#if withSession}<Origin {session} />{/if}
  {#snippet answers()}
    <Button disabled={busy} onclick={() => answer('deny')}>{t.skip}</Button>
    <Button kind="primary" disabled={busy || !forms.every(answerOf)} onclick={() => answer('allow')}>{t.answer}</Button>
  {/snippet}
</AskCard>

<style>
  fieldset {
    gap: 6px;
  }
  legend {
    padding: 0 2px 8px;
  }
  label {
    gap: 12px;
    min-height: var(--tap);
    padding: 7px 12px;
    border: 1px solid var(--line);
    border-radius: 10px;
    cursor: pointer;
    line-height: 1.35;
  }
  label:has(:checked) {
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  .note {
    display: block;
  }
</style>
