<script lang="ts">
  import { Pencil, RefreshCw, Trash2 } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { safeLink } from '../../lib/links';
  import type { McpServer } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';

  interface Props {
    server: McpServer;
    /** Whether this client may send an op to this engine. */
    may(op: string): boolean;
    onedit(): void;
    onremove(): void;
  }

  const { server, may, onedit, onremove }: Props = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  const { name, state: standing, tools, error, transport } = $derived(server);
  const login = $derived(facts.latest('mcp_login'));
  const loginPage = $derived(login?.name === name && standing !== 'connected' && safeLink(login.url));

  const ask = (op: 'mcp_reconnect' | 'mcp_login') => attempt(() => connection.call(op, { session, name }));
  const toggle = (enabled: boolean) => attempt(() => connection.call('mcp_toggle', { session, name, enabled }));
</script>

<section class="card" aria-label={name}>
  <Row title={name} detail={[te.serverStates[standing] ?? standing, transport].filter(Boolean).join(' · ')}>
    {#snippet lead()}
      {#if standing === 'connecting'}<Spinner label={t.connecting} size={12} />{:else}<i class={standing}></i>{/if}
    {/snippet}
    {#snippet action()}
      {#if may('mcp_toggle')}<Switch
          label={te.useServer(name)}
          bind:checked={() => standing !== 'disabled', toggle}
        />{/if}
    {/snippet}
  </Row>
  <div class="stack body">
    {#if error}<Notice tone="danger"><WithCode text={error} /></Notice>{/if}
    {#if tools.length}
      <details>
        <summary class="note">{te.toolCount(tools.length)}</summary>
        <dl>
          {#each tools as tool, index (index)}
            <dt class="mono">{tool.name}</dt>
            <dd class="note lines">{tool.description}</dd>
          {/each}
        </dl>
      </details>
    {/if}
    <div class="row">
      {#if may('mcp_reconnect') && standing !== 'disabled'}
        <Button small icon={RefreshCw} onclick={() => ask('mcp_reconnect')}>{te.reconnect}</Button>
      {/if}
      {#if loginPage}
        <Button small kind="primary" href={loginPage} {...{ target: '_blank', rel: 'noopener noreferrer' }}>
          {te.openSignIn}
        </Button>
      {:else if may('mcp_login') && standing === 'failed' && transport !== 'stdio'}
        <Button small onclick={() => ask('mcp_login')}>{te.signIn}</Button>
      {/if}
      <span class="grow"></span>
      {#if may('mcp_set')}
        <Button small icon={Pencil} label={te.editServer(name)} onclick={onedit} />
        <Button small icon={Trash2} label={t.removeNamed(name)} onclick={onremove} />
      {/if}
    </div>
  </div>
</section>

<style>
  i {
    flex: none;
    width: 8px;
    height: 8px;
    margin: 2px;
    border-radius: 50%;
    background: var(--line-strong);
  }
  .connected {
    background: var(--accent);
  }
  .failed {
    background: var(--danger);
  }
  .body {
    gap: 6px;
    padding: 0 12px 10px 14px;
  }
  summary {
    padding-block: 6px;
  }
  dt {
    margin-top: 8px;
    font-weight: 600;
    overflow-wrap: anywhere;
  }
</style>
