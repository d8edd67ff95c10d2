<!-- @component Notes a requirement, and stays ready for the next. -->
<script lang="ts">
  import { Folder } from 'lucide';
  import { untrack } from 'svelte';
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { keep, recall } from '../../lib/storage';
  import Chip from '../../ui/Chip.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import Composer from '../composer/Composer.svelte';
  import type { Draft } from '../composer/drafts.svelte';
  import { createOnce, handOver } from '../composer/handOver';
  import { useComputer } from '../computers/computer.svelte';
  import ProjectPicker from './ProjectPicker.svelte';
  import { projectName } from './rows';

  const MOST_IMAGES = 4;
  /** `session` is the one that the user came from, and `shown` the project that the board is narrowed to. */
  const { session, shown }: { session?: string; shown?: string } = $props();
  const computer = useComputer();
  const { connection, projects, requirements, sessions } = computer;
  const key = `${computer.saved.id}.note`;
  const draft = computer.drafts.of('note');
  const origin = untrack(() => sessions.get(session ?? ''));
  /** Null is no project, and undefined no choice yet. */
  let chosen = $derived<string | null | undefined>(
    shown ?? (origin && projects.at(projects.folderOf(origin))?.id) ?? recall<{ id: string | null }>(key)?.id,
  );
  const project = $derived(
    chosen === null ? null : ((projects.all.find(({ id }) => id === chosen) ?? projects.all[0])?.id ?? null),
  );
  let picking = $state(false);

  function choose(id: string | null) {
    chosen = id;
    keep(key, { id });
  }

  async function note({ content: text, images }: Draft['message']) {
    if (!text) throw new Error(tr.needsWords);
    if (images.length > MOST_IMAGES) throw new Error(tr.tooManyImages(MOST_IMAGES));
    const create = async () =>
      (await connection.call('requirement_create', { text, images, project, session })).requirement.id;
    const id = await createOnce(`${key}.sent`, text, requirements.all, create);
    toast(tr.noted(id), { label: tr.open, run: () => go(computer.link('requirement', { id })) });
  }
</script>

<Composer {draft} placeholder={tr.notePlaceholder} onsend={() => attempt(() => handOver(draft, note))}>
  <Chip label={t.project} value={projectName(projects, project)} icon={Folder} onclick={() => (picking = true)} />
</Composer>

{#if picking}<ProjectPicker current={project} onpick={choose} onclose={() => (picking = false)} />{/if}
