import { t } from '../../i18n/index.svelte';
import { baseName, isWithin } from '../../lib/paths';
import type { Connection } from '../../link/connection.svelte';
import type { SessionRow, WorkspaceRow } from '../../protocol';

/** A folder with its sessions. Chats have no `cwd`. */
interface Group {
  cwd: string;
  name: string;
  rows: SessionRow[];
}

/** The folders that the user works in. */
export class Projects {
  #workspaces = $state.raw<WorkspaceRow[]>([]);
  #connection: Connection;

  readonly all = $derived(
    this.#workspaces.flatMap(({ id, projects }) => projects.map((project) => ({ ...project, workspace: id }))),
  );

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => frame.type === 'workspaces' && (this.#workspaces = frame.workspaces));
  }

  at(path: string) {
    return this.all.find((project) => project.path === path);
  }

  nameOf(path: string) {
    return path ? this.at(path)?.name || baseName(path) : t.chats;
  }

  /** The folder that a session is listed under: its innermost project, or else its own. */
  folderOf({ cwd, chat }: Pick<SessionRow, 'cwd' | 'chat'>): string {
    if (chat) return '';
    // A worktree's folder is named after its repository.
    const repository = /\/\.jucode\/worktrees\/([^/]+)-[\da-f]{8}(\/|$)/.exec(cwd)?.[1];
    const paths = this.all.map(({ path }) => path);
    const around = paths.filter((path) => (repository ? baseName(path) === repository : isWithin(cwd, path)));
    return around.sort((a, b) => b.length - a.length)[0] ?? cwd;
  }

  /** Sessions by folder, in the order in which they come, then the projects that have none. */
  group(rows: SessionRow[]): Group[] {
    const groups = new Map<string, Group>();
    const groupAt = (cwd: string) => {
      const group = groups.get(cwd) ?? { cwd, name: this.nameOf(cwd), rows: [] };
      groups.set(cwd, group);
      return group;
    };
    for (const row of rows) groupAt(this.folderOf(row)).rows.push(row);
    for (const { path } of this.all) groupAt(path);
    return [...groups.values()];
  }

  async add(path: string) {
    if (!this.at(path)) await this.#connection.call('project_add', { path });
  }

  async remove(path: string) {
    const project = this.at(path);
    if (project) await this.#connection.call('project_remove', { workspace: project.workspace, project: project.id });
  }
}
