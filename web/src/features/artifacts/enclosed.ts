// Reads back the comments that the daemon has written into a message.

import type { Anchor } from '../../protocol';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const PLACE = String.raw`, line (\d+) \(${QUOTED}\)|, (\d+)% from the left and (\d+)% from the top`;
const COMMENT = new RegExp(String.raw`^(${QUOTED}), version (\d+)(?:${PLACE})?: ([^]*)$`);

/** A comment as its message has it. One in a form that this page does not know is only text. */
export interface Enclosed {
  text: string;
  path?: string;
  number?: number;
  anchor?: Anchor;
}

function readOne(item: string): Enclosed {
  const [, quoted, number, line, x, y, text = item] = COMMENT.exec(item) ?? [];
  const point = x ? ({ kind: 'point', x: Number(x) / 100, y: Number(y) / 100 } as const) : undefined;
  return {
    text,
    path: quoted?.slice(1, -1).replace(/\\(["\\])/g, '$1'),
    number: Number(number) || undefined,
    anchor: line ? { kind: 'line', line: Number(line) } : point,
  };
}

/** Each starts with a dash, and its later lines are indented. */
export const readEnclosed = (list: string) =>
  list.split(/(?:^|\n)- /).flatMap((item) => (item ? readOne(item.replaceAll('\n  ', '\n')) : []));
