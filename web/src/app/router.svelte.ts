// Routes live in the fragment, as `#/<computer>/<screen>?<params>`, so they work under any path prefix.

/** The screens, with the parameters that each takes. */
export interface Screens {
  home: object;
  new: { cwd?: string };
  /**
   * `at` is a hit's cursor, and `words` are marked in it. A dispatch's id shows that, unless `dispatcher` is set.
   * The notebook shows `cell`, or the version `artifact`, or the list of artifacts if that is empty.
   */
  session: {
    id: string;
    panel?: Panel;
    at?: string;
    words?: string;
    dispatcher?: true;
    cell?: string;
    artifact?: string;
  };
  project: { cwd: string; panel?: Panel };
  history: object;
  search: { q?: string };
  agents: object;
  'new-agent': object;
  agent: { id: string; tab?: AgentTab };
  inbox: object;
  report: { id: string };
  /** `session` is the one in which a new requirement is noted. */
  requirements: { project?: string; session?: string };
  requirement: { id: string };
  /** A new dispatch is for `requirement`. */
  dispatches: { requirement?: string };
  dispatch: { id: string };
  usage: object;
  skills: object;
  settings: object;
  pair: object;
}

/** The views of a folder. */
export const FOLDER_PANELS = ['changes', 'files', 'terminal'] as const;

/** What opens beside a screen. Only a session has a notebook. */
export type Panel = (typeof FOLDER_PANELS)[number] | 'notebook';

/** A part of an agent's screen. */
export type AgentTab = 'activity' | 'schedules' | 'brief' | 'settings';

function parse() {
  const [, computer = '', screen = 'home', query = ''] = /^#\/([^/]*)\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return {
    computer,
    screen,
    params: Object.fromEntries(new URLSearchParams(query)) as Partial<Record<string, string>>,
  };
}

let current = $state.raw(parse());
addEventListener('hashchange', () => (current = parse()));

/** Where the user is. */
export const route = {
  get computer() {
    return current.computer;
  },
  get screen() {
    return current.screen;
  },
  get params() {
    return current.params;
  },
};

/** The link to a screen of a computer. */
export function linkTo<S extends keyof Screens>(computer: string, screen: S, params?: Screens[S]): string {
  const given = Object.entries(params ?? {}).filter(([, value]) => value !== undefined);
  const query = String(new URLSearchParams(given as string[][]));
  return `#/${computer}/${screen}${query && '?'}${query}`;
}

/** Follows a link. With `replace`, Back skips the screen that is left. */
export function go(link: string, { replace = false } = {}) {
  history[replace ? 'replaceState' : 'pushState'](null, '', link);
  current = parse();
}
