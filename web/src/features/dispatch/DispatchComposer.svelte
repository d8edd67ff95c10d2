<!-- @component Sends a dispatch, and follows it. -->
<script lang="ts">
  import { ListChecks, Play } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { td } from '../../i18n/dispatch';
  import { Kept } from '../../lib/kept.svelte';
  import type { ApprovalMode } from '../../protocol';
  import Chip from '../../ui/Chip.svelte';
  import Picker from '../../ui/Picker.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import Composer from '../composer/Composer.svelte';
  import { createOnce, handOver, inWords } from '../composer/handOver';
  import ModePicker from '../composer/ModePicker.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { requirement }: { requirement?: string } = $props();
  const computer = useComputer();
  const { connection, dispatches } = computer;
  const key = `${computer.saved.id}.dispatch`;
  const draft = $derived(computer.drafts.of(`dispatch:${requirement ?? ''}`));
  const habits = new Kept<{ plan: boolean; mode: ApprovalMode }>(key);
  const { plan, mode } = $derived(habits.value ?? { plan: true, mode: 'auto' as const });
  let picking = $state(false);

  const send = (text: string) =>
    createOnce(`${key}.sent`, text, dispatches.all, async () => {
      const { dispatch } = await connection.call('dispatch_send', { text, plan, approval_mode: mode, requirement });
      return dispatch.id;
    });

  const onsend = () =>
    attempt(async () => {
      const id = await handOver(draft, (message) => send(inWords(message)));
      if (route.screen === 'dispatches' && draft.isEmpty) go(computer.link('dispatch', { id }));
    });
</script>

<Composer {draft} placeholder={td.placeholder} {onsend}>
  <ModePicker {mode} onpick={(mode) => (habits.value = { plan, mode })} />
  <Chip
    label={td.whenToStart}
    value={plan ? td.planFirst : td.atOnce}
    icon={plan ? ListChecks : Play}
    onclick={() => (picking = true)}
  />
</Composer>

{#if picking}
  <Picker
    title={td.whenToStart}
    options={[
      { value: true, title: td.planFirst, detail: td.planFirstDetail },
      { value: false, title: td.atOnce, detail: td.atOnceDetail },
    ]}
    current={plan}
    onpick={(plan) => (habits.value = { plan, mode })}
    onclose={() => (picking = false)}
  />
{/if}
