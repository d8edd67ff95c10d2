<script lang="ts">
  import { SearchX } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { ts } from '../../i18n/skills';
  import { Query } from '../../link/query.svelte';
  import type { CatalogSkill } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import LongList from '../../ui/LongList.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import SkillSheet from './SkillSheet.svelte';

  const { backend, words }: { backend: string; words: string } = $props();
  const computer = useComputer();
  const { connection } = computer;
  const query = new Query(connection, () => connection.call('skills_catalog', { backend }));
  let shown = $state.raw<CatalogSkill>();

  const matches = ({ id, name, description, tags }: CatalogSkill) =>
    [id, name, description, ...tags].join(' ').toLowerCase().includes(words.trim().toLowerCase());

  function onchanged(skill: CatalogSkill) {
    if (shown === skill) shown = undefined;
    query.refresh();
  }
</script>

{#snippet retry()}<Button small onclick={() => query.refresh()}>{t.retry}</Button>{/snippet}

<Loaded {query}>
  {#snippet children({ skills, warnings, installDir })}
    {const found = $derived(skills.filter(matches))}
    {#each warnings as warning, index (index)}
      <Notice tone="warn"><div class="row"><span class="grow">{warning}</span>{@render retry()}</div></Notice>
    {/each}
    {#each ['jucode', 'anthropic'] as const as source (source)}
      {const items = $derived(found.filter((skill) => skill.source === source))}
      {#if items.length}
        <Section title={ts.sources[source]}>
          <div class="card">
            <LongList {items} key={({ id }) => id}>
              {#snippet children(skill)}
                <Row title={skill.name} onclick={() => (shown = skill)}>
                  {#snippet detail()}<span class="lines">{skill.description}</span>{/snippet}
                  {#if skill.installed}
                    <span class="tag good">{ts.installed}</span>
                  {:else if !skill.redistributable}
                    <span class="tag">{ts.restricted}</span>
                  {:else if skill.isDefault}<span class="tag">{ts.recommended}</span>{/if}
                </Row>
              {/snippet}
            </LongList>
          </div>
        </Section>
      {/if}
    {/each}
    {#if !found.length}<Empty icon={SearchX} title={ts.none} />{/if}
    <p class="note aside">{ts.installsInto(computer.shortPath(installDir))}</p>
  {/snippet}
</Loaded>
{#if query.error}<div class="center">{@render retry()}</div>{/if}

{#if shown}<SkillSheet skill={shown} {backend} {onchanged} onclose={() => (shown = undefined)} />{/if}
