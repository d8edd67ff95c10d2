<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { EngineInfo } from '../../protocol';
  import Chip from '../../ui/Chip.svelte';
  import Section from '../../ui/Section.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import ModelList from './ModelList.svelte';

  const { engine }: { engine?: EngineInfo } = $props();
  const { connection } = useComputer();
  const { id: session, facts } = useConversation();
  const status = $derived(facts.latest('model_status'));
  const view = $derived(facts.latest('model_view'));
  const models = $derived(view?.models ?? engine?.models.map((model) => ({ model })) ?? []);
  const current = $derived(view?.models.find(({ active }) => active)?.model ?? status?.model);
  let open = $state(false);

  const command = (...words: string[]) =>
    attempt(() => connection.call('command', { session, input: ['/model', ...words].join(' ') }));

  export function show() {
    open = true;
    void command();
  }

  async function pick(model: string) {
    if (await command(model)) open = false;
  }
</script>

<Chip label={t.model} value={status?.model.replace(/^(.*\/)?(claude-)?/, '') || t.model} onclick={show} />

{#if open}
  <Sheet title={t.model} onclose={() => (open = false)}>
    <ModelList {models} {current} onpick={pick} />
    {#if current && status?.reasoning_efforts.length}
      <Section title={t.effort}>
        <Segmented
          label={t.effort}
          options={status.reasoning_efforts.map((effort) => [effort, t.efforts[effort] ?? effort])}
          value={status.reasoning_effort}
          onchange={(effort) => command(current, effort)}
        />
      </Section>
    {/if}
  </Sheet>
{/if}
