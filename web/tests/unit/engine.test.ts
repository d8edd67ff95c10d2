import { expect, test } from 'vitest';
import { linesOf } from '../../src/features/branches/tree';
import { readReport } from '../../src/features/commands/report';
import { readPairs, splitWords } from '../../src/features/mcp/fields';

test('a command line is split as a shell would', () => {
  const line = String.raw` npx -y 'a "b"' "c \"d\" \e" f\ g --h="i j" '' `;
  expect(splitWords(line)).toEqual(['npx', '-y', 'a "b"', String.raw`c "d" \e`, 'f g', '--h=i j', '']);
  for (const open of [`a 'b`, 'a "b', 'a \\']) expect(splitWords(open)).toBeUndefined();
});

test('pairs are cut at their first separator, and a bad line is named', () => {
  expect(readPairs('A=b=c\n\n D = \n', '=')).toEqual({ A: 'b=c', D: '' });
  expect(readPairs('Accept: a\nBearer b', ':')).toBe(2);
});

test('the current branch runs straight, and the others turn off where they began', () => {
  const parents = { a: null, b: 'a', c: 'b', d: 'a', e: 'd', f: 'b' };
  const nodes = Object.entries(parents).map(([id, parent_id]) => ({ id, parent_id, label: id, active: id === 'c' }));
  const drawn = linesOf(nodes).map(({ id, depth, current }) => `${' '.repeat(depth)}${id}${current ? '*' : ''}`);
  expect(drawn).toEqual(['a*', ' d', ' e', 'b*', ' f', 'c*']);
});

test('a report keeps the lines that it does not understand, and other text is no report', () => {
  expect(readReport('/notes: Writes: notes\n  /home/a/SKILL.md\nb is skipped')).toEqual({
    kind: 'skills',
    head: [],
    rows: [{ label: '/notes', value: 'Writes: notes' }],
    rest: ['b is skipped'],
  });
  expect(readReport('Why?\nBecause: so')).toBeUndefined();
});
