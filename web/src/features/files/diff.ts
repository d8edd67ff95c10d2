/** One line of a unified diff, with its number in the file that it belongs to. */
export interface DiffLine {
  kind: 'file' | 'hunk' | 'added' | 'removed' | 'same';
  text: string;
  number?: number;
  /** The part of `text` that differs from the line which it replaces, or is replaced by. */
  change?: [start: number, end: number];
}

const HUNK = /^@@(?: -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)? ?(.*)/;

/** The lines of a unified diff. Counting a hunk's lines tells a removed `-- comment` from a file's header. */
export function parseDiff(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [oldNumber, newNumber, oldLeft, newLeft] = [NaN, NaN, 0, 0];
  let oldName = '';
  for (const line of diff.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const inHunk = oldLeft > 0 || newLeft > 0;
    const hunk = HUNK.exec(line);
    const text = line.slice(1);
    if (hunk) {
      [oldNumber, newNumber] = [Number(hunk[1]), Number(hunk[3])];
      [oldLeft, newLeft] = hunk[1] ? [Number(hunk[2] ?? 1), Number(hunk[4] ?? 1)] : [Infinity, Infinity];
      lines.push({ kind: 'hunk', text: hunk[5] ?? '' });
    } else if (!inHunk && line.startsWith('--- ')) {
      oldName = line.slice(4);
    } else if (!inHunk && line.startsWith('+++ ')) {
      lines.push({ kind: 'file', text: (line === '+++ /dev/null' ? oldName : line.slice(4)).replace(/^[ab]\//, '') });
    } else if (line.startsWith('+')) {
      lines.push({ kind: 'added', text, number: newNumber++ || undefined });
      newLeft--;
    } else if (line.startsWith('-')) {
      lines.push({ kind: 'removed', text, number: oldNumber++ || undefined });
      oldLeft--;
    } else if (line.startsWith(' ') || (inHunk && !line)) {
      lines.push({ kind: 'same', text, number: newNumber++ || undefined });
      [oldNumber, oldLeft, newLeft] = [oldNumber + 1, oldLeft - 1, newLeft - 1];
    } else if (/^(Binary files|rename from|rename to|new mode) /.test(line)) {
      lines.push({ kind: 'hunk', text: line });
    }
  }
  return lines;
}

/** Marks what differs within lines, wherever some are replaced by as many others. */
export function markChanges(lines: DiffLine[]): DiffLine[] {
  const kinds = lines.map(({ kind }) => (kind === 'removed' ? '-' : kind === 'added' ? '+' : ' ')).join('');
  for (const { index, 1: removed = '', 2: added } of kinds.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added?.length) continue;
    for (let at = index; at < index + removed.length; at++) markPair(lines[at], lines[at + removed.length]);
  }
  return lines;
}

function markPair(old?: DiffLine, fresh?: DiffLine) {
  if (!old || !fresh) return;
  const wordsOf = ({ text }: DiffLine) => text.match(/\w+|[^]/gu) ?? [];
  const [before, after] = [wordsOf(old), wordsOf(fresh)];
  let [start, end] = [0, 0];
  const most = Math.min(before.length, after.length);
  while (start < most && before[start] === after[start]) start++;
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [head, tail] = [before.slice(0, start).join(''), before.slice(before.length - end).join('')];
  if (!(head + tail).trim()) return;
  for (const line of [old, fresh]) line.change = [head.length, line.text.length - tail.length];
}

/** How many lines a diff adds and removes. */
export function countChanges(diff: string) {
  const lines = parseDiff(diff);
  const count = (wanted: DiffLine['kind']) => lines.filter(({ kind }) => kind === wanted).length;
  return { added: count('added'), removed: count('removed') };
}
