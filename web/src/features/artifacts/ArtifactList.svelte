<!-- @component The latest delivery, and every file by its newest version. -->
<script lang="ts">
  import { Package } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import { tab } from '../../lib/environment.svelte';
  import { ago, fileSize } from '../../lib/format';
  import Empty from '../../ui/Empty.svelte';
  import LongList from '../../ui/LongList.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';
  import DeliveryView from './DeliveryView.svelte';
  import DownloadButton from './DownloadButton.svelte';
  import { iconOf } from './icons';

  const { artifacts } = useConversation();
  const link = useNotebookLink();
  const delivery = $derived(artifacts.deliveries.at(-1));
  const files = $derived(
    [...new Map(artifacts.versions.map((it) => [it.path, it])).values()].sort((a, b) => b.created_at - a.created_at),
  );
  const commented = $derived(artifacts.comments.map(({ version }) => artifacts.get(version)?.path));
</script>

{#if delivery}<Section title={tn.delivered}><DeliveryView {delivery} /></Section>{/if}
{#if files.length}
  <Section title={t.panels.files}>
    <div class="card">
      <LongList items={files} key={({ path }) => path}>
        {#snippet children({ version, path, number, size, created_at })}
          {const comments = $derived(commented.filter((other) => other === path).length)}
          {const facts = $derived([
            fileSize(size),
            ago(created_at, tab.now),
            number > 1 && tn.versions(number),
            comments && t.commentCount(comments),
          ])}
          <Row
            icon={iconOf(path)}
            title={path}
            detail={facts.filter(Boolean).join(' · ')}
            href={link({ artifact: version })}
          >
            {#snippet action()}<DownloadButton {version} {path} />{/snippet}
          </Row>
        {/snippet}
      </LongList>
    </div>
  </Section>
{:else}
  <Empty icon={Package} title={tn.noArtifacts} text={tn.noArtifactsText} />
{/if}
