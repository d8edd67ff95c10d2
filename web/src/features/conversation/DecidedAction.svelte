<!-- @component The message that tells the model of a deferred action's outcome. No person wrote it. -->
<script lang="ts">
  import { ShieldCheck, ShieldX } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { Entry } from './entry.svelte';
  import Fold from './Fold.svelte';
  import Output from './Output.svelte';

  const { entry }: { entry: Entry } = $props();
  const [heading = '', ...body] = $derived(entry.text.split('\n'));
  const declined = $derived(heading.includes('declined'));
</script>

<Fold
  {entry}
  icon={declined ? ShieldX : ShieldCheck}
  title={declined ? t.youDenied : t.youAllowed}
  subject={/\((.*)\)/.exec(body[0] ?? '')?.[1]}
>
  <div class="card"><Output text={body.join('\n')} /></div>
</Fold>
