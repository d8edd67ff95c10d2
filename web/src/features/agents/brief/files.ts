import { ta } from '../../../i18n/agents';

/** The files of a brief, in the order of the prompt. */
export const BRIEF = ['role.md', 'capabilities.md', 'policy.md', 'state.md'] as const;

export const briefFile = (file: string) => BRIEF.find((name) => name === file);

/** A file's name for people. */
export function titleOf(file: string) {
  const brief = briefFile(file);
  return brief ? ta.briefFiles[brief] : file.replace(/^memory\/|\.md$/g, '');
}

/** The lines that differ between two texts, from the first to the last, as one hunk. */
export function changeBetween(before: string, after: string): string {
  const [old, fresh] = [before, after].map((text) => (text ? text.replace(/\n$/, '').split('\n') : [])) as [
    string[],
    string[],
  ];
  while (old.length && old[0] === fresh[0]) [old, fresh].forEach((lines) => lines.shift());
  while (old.length && old.at(-1) === fresh.at(-1)) [old, fresh].forEach((lines) => lines.pop());
  return ['@@', ...old.map((line) => `-${line}`), ...fresh.map((line) => `+${line}`)].join('\n');
}
