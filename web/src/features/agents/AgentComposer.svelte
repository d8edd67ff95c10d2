<!-- @component Sends an agent a message, and follows it into the session that receives it. -->
<script lang="ts">
  import { CornerDownRight, SquarePen } from 'lucide';
  import { untrack } from 'svelte';
  import { go } from '../../app/router.svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import type { AgentRow, ServerFrame } from '../../protocol';
  import Chip from '../../ui/Chip.svelte';
  import Picker from '../../ui/Picker.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import Composer from '../composer/Composer.svelte';
  import { toAgent } from '../composer/outbox.svelte';
  import { checkLength } from '../composer/submit';
  import { useComputer } from '../computers/computer.svelte';

  const { agent }: { agent: AgentRow } = $props();
  const computer = useComputer();
  const id = untrack(() => agent.id);
  const draft = computer.drafts.of(toAgent(id));
  let fresh = $state(false);
  let picking = $state(false);
  let sent = false;

  const onsend = () =>
    attempt(async () => {
      checkLength(draft);
      const { content, images } = draft.message;
      computer.outbox.add(toAgent(id), content, images, { to: { agent: id, new_session: fresh } });
      draft.clear();
      sent = true;
    });

  function follow(frame: ServerFrame) {
    if (!sent || frame.type !== 'message_delivered' || frame.agent !== id || frame.from !== 'user') return;
    sent = false;
    // Not from under somebody who has gone on to something else.
    if (draft.isEmpty && !document.querySelector('dialog')) go(computer.link('session', { id: frame.session }));
  }

  $effect(() => computer.connection.listen(follow));
</script>

<Composer {draft} placeholder={ta.messageTo(agent.name)} {onsend}>
  {#if agent.sessions}
    <Chip
      label={ta.goesTo}
      value={fresh ? t.newSession : ta.latestSession}
      icon={fresh ? SquarePen : CornerDownRight}
      onclick={() => (picking = true)}
    />
  {/if}
</Composer>

{#if picking}
  <Picker
    title={ta.goesTo}
    options={[
      { value: false, title: ta.latestSession, detail: ta.latestSessionDetail },
      { value: true, title: t.newSession, detail: ta.newSessionDetail },
    ]}
    current={fresh}
    onpick={(value) => (fresh = value)}
    onclose={() => (picking = false)}
  />
{/if}
