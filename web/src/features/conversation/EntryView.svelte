<script lang="ts">
  import { Lightbulb } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Notice from '../../ui/Notice.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { agentToolOf } from '../agents/calls';
  import { readDelivery } from '../agents/delivery';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { readComposed } from './composed';
  import { useConversation } from './conversation.svelte';
  import DecidedAction from './DecidedAction.svelte';
  import type { Entry } from './entry.svelte';
  import Fold from './Fold.svelte';
  import Reply from './Reply.svelte';
  import ToolCard from './ToolCard.svelte';
  import { languageOf } from './tools';
  import UserBubble from './UserBubble.svelte';

  const { entry, cwd }: { entry: Entry; cwd: string } = $props();
  const { connection } = useComputer();
  const conversation = useConversation();
  const delivery = $derived(entry.kind === 'user' && readDelivery(entry.text));
  const composed = $derived(entry.kind === 'user' && readComposed(entry.text));
  const agentTool = $derived(agentToolOf(entry.tool.name));
  const language = $derived(languageOf(entry.tool.name));

  $effect(() => {
    const folds = entry.kind === 'reasoning' || agentTool;
    // A cell's id is somewhere in its call's result.
    const wanted = entry.rest && (folds ? entry.expanded : entry.kind !== 'tool' || language);
    // After a failure the start of the text stays, and the next connection tries again.
    if (wanted && connection.online) conversation.loadWhole(entry).catch(console.warn);
  });
</script>

{#if entry.kind === 'user' && entry.text.startsWith('[deferred action ')}
  <DecidedAction {entry} />
{:else if delivery}
  <Lazy quiet load={() => import('../agents/DeliveredMessage.svelte')}>
    {#snippet children({ default: DeliveredMessage })}<DeliveredMessage {delivery} />{/snippet}
  </Lazy>
{:else if composed && composed.kind === 'comments'}
  <Lazy quiet load={() => import('../artifacts/CommentedMessage.svelte')}>
    {#snippet children({ default: CommentedMessage })}<CommentedMessage {entry} {composed} />{/snippet}
  </Lazy>
{:else if composed}
  <Lazy quiet load={() => import('./ComposedMessage.svelte')}>
    {#snippet children({ default: ComposedMessage })}<ComposedMessage {entry} {composed} />{/snippet}
  </Lazy>
{:else if entry.kind === 'user' && entry.text.startsWith('[subagent ')}
  <Notice tone="warn"><WithCode text={entry.text} /></Notice>
{:else if entry.kind === 'user'}
  <UserBubble text={entry.text} images={entry.images} open={entry.expanded} />
{:else if entry.kind === 'assistant'}
  <Reply {entry} />
{:else if entry.kind === 'reasoning'}
  <Fold {entry} icon={Lightbulb} title={entry.live ? t.thinking : t.thought}>
    <div class="thought note"><Markdown text={entry.text} streaming={entry.live} /></div>
  </Fold>
{:else if agentTool}
  <Lazy quiet load={() => import('../agents/AgentToolCard.svelte')}>
    {#snippet children({ default: AgentToolCard })}<AgentToolCard {entry} tool={agentTool} />{/snippet}
  </Lazy>
{:else if language}
  <Lazy quiet load={() => import('../notebook/CellCall.svelte')}>
    {#snippet children({ default: CellCall })}<CellCall {entry} {language} />{/snippet}
  </Lazy>
{:else if entry.kind === 'tool'}
  <ToolCard {entry} {cwd} />
{:else if entry.plan}
  {const plan = $derived(entry.plan)}
  <Lazy quiet load={() => import('../plans/PlanView.svelte')}>
    {#snippet children({ default: PlanView })}<PlanView {entry} {plan} />{/snippet}
  </Lazy>
{:else if entry.kind === 'info' && entry.text.includes('\n')}
  <Lazy quiet load={() => import('../commands/ReportView.svelte')}>
    {#snippet children({ default: ReportView })}<ReportView {entry} />{/snippet}
  </Lazy>
{:else if entry.kind === 'branch'}
  <p class="row note divider">{entry.text}</p>
{:else}
  <Notice tone={entry.kind === 'error' ? 'danger' : 'info'}><WithCode text={entry.text} /></Notice>
{/if}

<style>
  .thought {
    margin-left: 7px;
    padding: 2px 0 2px 15px;
    border-left: 2px solid var(--line);
  }
  .divider::before,
  .divider::after {
    content: '';
    flex: 1;
    border-top: 1px solid var(--line);
  }
</style>
