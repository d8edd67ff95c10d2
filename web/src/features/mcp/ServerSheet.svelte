<!-- @component Adds a server to config.json, or replaces one. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { causeOf } from '../../lib/format';
  import type { McpServer, McpServerConfig } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Field from '../../ui/Field.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { readPairs, splitWords } from './fields';

  const VERBATIM = { autocapitalize: 'off', autocomplete: 'off', spellcheck: false } as const;
  const { old, taken, onclose }: { old?: McpServer; taken: string[]; onclose(): void } = $props();
  const { connection } = useComputer();
  const { id: session } = useConversation();
  const id = $props.id();
  const form = $state({
    name: untrack(() => old?.name ?? ''),
    transport: untrack((): 'stdio' | 'http' => (old?.transport === 'http' ? 'http' : 'stdio')),
    line: '',
    env: '',
    url: '',
    headers: '',
    timeout: null as number | null,
  });
  let error = $state('');

  function pairs(field: string, text: string, separator: '=' | ':') {
    const read = readPairs(text, separator);
    if (typeof read === 'number') throw new Error(te.badLine(field, read));
    return Object.keys(read).length ? read : undefined;
  }

  function read(): McpServerConfig {
    const { transport, timeout } = form;
    const name = form.name.trim();
    if (!old && taken.includes(name)) throw new Error(te.nameTaken);
    const common = {
      name,
      transport,
      timeout_seconds: timeout,
      enabled: old?.state === 'disabled' ? false : undefined,
    };
    if (transport === 'http') return { ...common, url: form.url.trim(), headers: pairs(te.headers, form.headers, ':') };
    const words = splitWords(form.line);
    if (!words) throw new Error(te.openQuote);
    return { ...common, command: words[0], args: words.slice(1), env: pairs(te.environment, form.env, '=') };
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    try {
      await connection.call('mcp_set', { session, server: read() });
      onclose();
    } catch (failure) {
      error = causeOf(failure);
    }
  }
</script>

<Sheet title={old ? te.editServer(old.name) : te.addServer} {onclose}>
  <form {id} class="stack" onsubmit={save}>
    {#if old}
      <Notice tone="warn">{te.replacesServer}</Notice>
    {:else}
      <Field label={te.serverName} hint={te.serverNameHint}>
        {#snippet children(field)}<input
            {...field}
            {...VERBATIM}
            required
            data-focus
            bind:value={form.name}
          />{/snippet}
      </Field>
    {/if}
    <Segmented
      label={te.transport}
      options={[
        ['stdio', te.transports.stdio],
        ['http', te.transports.http],
      ]}
      value={form.transport}
      onchange={(transport) => (form.transport = transport)}
    />
    {#if form.transport === 'stdio'}
      <Field label={te.commandLine} hint={te.commandLineHint}>
        {#snippet children(field)}<input {...field} {...VERBATIM} required bind:value={form.line} />{/snippet}
      </Field>
      <Field label={te.environment} hint={te.oneALine('API_KEY=…')}>
        {#snippet children(field)}<textarea {...field} {...VERBATIM} bind:value={form.env}></textarea>{/snippet}
      </Field>
    {:else}
      <Field label={te.url}>
        {#snippet children(field)}<input {...field} {...VERBATIM} type="url" required bind:value={form.url} />{/snippet}
      </Field>
      <Field label={te.headers} hint={te.oneALine('Authorization: Bearer …')}>
        {#snippet children(field)}<textarea {...field} {...VERBATIM} bind:value={form.headers}></textarea>{/snippet}
      </Field>
    {/if}
    <Field label={te.timeout}>
      {#snippet children(field)}
        <input {...field} type="number" min="1" max="3600" placeholder="60" bind:value={form.timeout} />
      {/snippet}
    </Field>
    {#key error}
      {#if error}<div {@attach (notice) => notice.scrollIntoView()}><Notice tone="danger">{error}</Notice></div>{/if}
    {/key}
  </form>
  {#snippet footer()}
    <Button onclick={onclose}>{t.cancel}</Button>
    <Button kind="primary" type="submit" form={id}>{t.save}</Button>
  {/snippet}
</Sheet>

<style>
  form textarea {
    min-height: 64px;
  }
</style>
