<script lang="ts">
  import { BookOpen, ShieldCheck } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import type { Composed } from './composed';
  import type { Entry } from './entry.svelte';
  import Fold from './Fold.svelte';
  import UserBubble from './UserBubble.svelte';

  const { entry, composed }: { entry: Entry; composed: Composed } = $props();
  const { kind, name, said, body } = $derived(composed);
</script>

{#if said}<UserBubble text={said} images={entry.images} />{/if}
<Fold
  {entry}
  icon={kind === 'skill' ? BookOpen : ShieldCheck}
  title={kind === 'skill' ? t.tool.skill : t.youApproved}
  subject={name}
  prose
>
  <div class="card"><Markdown text={body || name} /></div>
</Fold>

<style>
  .card {
    padding: 12px 16px;
  }
</style>
