import { createContext } from 'svelte';
import type { EngineInfo } from '../../protocol';

/** What can open over a conversation, from its menu or by a command. */
export type View = 'tui' | 'mcp' | 'tree' | 'rewind';

const BY_COMMAND: Partial<Record<string, View>> = {
  '/mcp': 'mcp',
  '/tree': 'tree',
  '/checkout': 'tree',
  '/rewind': 'rewind',
};

/** The views that an engine has. */
export function viewsOf(engine?: EngineInfo): View[] {
  const takes = (op: string) => engine?.ops.includes(op);
  const branches = engine?.engine === 'jucode';
  const has = { tui: takes('session_tui'), mcp: takes('mcp_list'), tree: branches, rewind: branches };
  return (Object.keys(has) as View[]).filter((view) => has[view]);
}

/** The view that answers a bare command. Every client gets its event, so the one that asks has to open it. */
export const viewFor = (input: string, engine?: EngineInfo) =>
  viewsOf(engine).find((view) => view === BY_COMMAND[input.trim()]);

/** What is open over the conversation on screen. */
export class Views {
  open = $state<View>();
  /** The subagent whose trace is shown. */
  trace = $state<string>();
}

export const [useViews, provideViews] = createContext<Views>();
