/** The last part of a path. */
export const baseName = (path: string) => path.split('/').findLast(Boolean) ?? path;

/** The folder that holds a path. */
export const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/')) || '/';

/** A name inside a folder. */
export const joinPath = (folder: string, name: string) => `${folder.replace(/\/$/, '')}/${name}`;

/** Whether a path is a folder or lies in it. */
export const isWithin = (path: string, folder: string) => path === folder || path.startsWith(joinPath(folder, ''));

/** A path without the folder that it lies in. */
export function relativeTo(path: string, folder: string): string {
  const start = joinPath(folder, '');
  return folder && path.startsWith(start) ? path.slice(start.length) : path;
}

/** A path with `~` for the home folder. */
export const withTilde = (path: string, home: string) =>
  home && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
