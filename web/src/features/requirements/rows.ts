// How a requirement is named, sorted and staged.

import { t } from '../../i18n/index.svelte';
import { tr } from '../../i18n/requirements';
import type { ApprovalMode, Lang, RequirementRow, RequirementStatus, WorkMode } from '../../protocol';
import type { Projects } from '../sessions/projects.svelte';
import type { Sessions } from '../sessions/sessions.svelte';

/** A column of the board. */
export type Lane = keyof typeof tr.lanes;

export const LANES: Record<RequirementStatus, Lane> = {
  proposed: 'yours',
  proposal: 'yours',
  approval: 'yours',
  confirm: 'yours',
  failed: 'yours',
  review: 'yours',
  running: 'going',
  open: 'going',
  idea: 'ideas',
  done: 'closed',
  parked: 'closed',
};

/** Another client may have begun the gate, under any of these names. */
export const MODES: Record<WorkMode, ApprovalMode> = {
  ask: 'manual',
  manual: 'manual',
  'read-only': 'manual',
  plan: 'plan',
  edits: 'auto-edit',
  'auto-edit': 'auto-edit',
  auto: 'auto',
  all: 'full-access',
  'full-auto': 'full-access',
  'full-access': 'full-access',
};

const TITLE_CHARS = 160;

/** A title that is only the first words may end within one, so the page takes more and cuts where its room ends. */
export function titleOf({ title, title_auto, text }: RequirementRow) {
  const words = [...text.slice(0, 2 * TITLE_CHARS).replace(/\s+/g, ' ')].slice(0, TITLE_CHARS).join('');
  return !title_auto && words.startsWith(title) ? words : title || words;
}

export const projectName = (projects: Projects, id?: string | null) =>
  projects.all.find((project) => project.id === id)?.name ?? tr.noProject;

/** The session that the user's words go to. */
export const speakerOf = ({ gate, sessions }: RequirementRow) => gate?.session ?? sessions.at(-1);

/** Whether it is the user's turn only because the session's was stopped. */
export const isStopped = (sessions: Sessions, row: RequirementRow) =>
  row.status === 'review' && sessions.get(speakerOf(row) ?? '')?.state === 'interrupted';

/** The language in which the daemon is to address a session. */
export const lang = (): Lang => (t.locale === 'en' ? 'en' : 'zh');
