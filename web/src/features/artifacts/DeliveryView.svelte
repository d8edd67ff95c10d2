<!-- @component The exact versions that a turn handed over. -->
<script lang="ts">
  import { PackageCheck } from 'lucide';
  import { tn } from '../../i18n/notebook';
  import { fileSize } from '../../lib/format';
  import type { Delivery } from '../../protocol';
  import Row from '../../ui/Row.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';
  import DownloadButton from './DownloadButton.svelte';

  const { delivery }: { delivery: Delivery } = $props();
  const { artifacts } = useConversation();
  const link = useNotebookLink();
</script>

<div class="card" role="group" aria-label={tn.delivered}>
  {#each delivery.links as { version, path, size } (version)}
    {const number = $derived(artifacts.get(version)?.number)}
    <Row
      icon={PackageCheck}
      title={path}
      detail={[number && `v${number}`, fileSize(size)].filter(Boolean).join(' · ')}
      href={link({ artifact: version })}
    >
      {#snippet action()}<DownloadButton {version} {path} />{/snippet}
    </Row>
  {/each}
</div>
