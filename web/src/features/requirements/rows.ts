// How a requirement is named, sorted and staged.

import { t } from '../../i18n/index.svelte';
import { tr } from '../../i18n/requirements';
import type { ApprovalMode, Lang, RequirementRow, RequirementStatus, WorkMode } from '../../protocol';
import type { Projects } from '../sessions/projects.svelte';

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

export const titleOf = ({ title, text }: RequirementRow) => title || text.split('\n')[0] || '';

export const projectName = (projects: Projects, id?: string | null) =>
  projects.all.find((project) => project.id === id)?.name ?? tr.noProject;

/** The session that the user's words go to. */
export const speakerOf = ({ gate, sessions }: RequirementRow) => gate?.session ?? sessions.at(-1);

/** The language in which the daemon is to address a session. */
export const lang = (): Lang => (t.locale === 'en' ? 'en' : 'zh');
