<script lang="ts">
  import { Hand, ListChecks, Pencil, ShieldCheck, Zap } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { ApprovalMode } from '../../protocol';
  import Chip from '../../ui/Chip.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';

  const ICONS = { manual: Hand, plan: ListChecks, 'auto-edit': Pencil, auto: ShieldCheck, 'full-access': Zap };
  const { mode, withPlan, onpick }: { mode?: ApprovalMode; withPlan?: boolean; onpick(mode: ApprovalMode): void } =
    $props();
  const modes = $derived((Object.keys(ICONS) as ApprovalMode[]).filter((mode) => withPlan || mode !== 'plan'));
  let open = $state(false);

  function pick(mode: ApprovalMode) {
    open = false;
    onpick(mode);
  }
</script>

<Chip
  label={t.mode}
  value={mode ? t.modes[mode] : t.defaultMode}
  icon={ICONS[mode ?? 'manual']}
  onclick={() => (open = true)}
/>

{#if open}
  <Sheet title={t.mode} onclose={() => (open = false)}>
    <div class="card">
      {#each modes as option (option)}
        <Row
          icon={ICONS[option]}
          title={t.modes[option]}
          detail={t.modeDetails[option]}
          selected={option === mode}
          onclick={() => pick(option)}
        />
      {/each}
    </div>
  </Sheet>
{/if}
