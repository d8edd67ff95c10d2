import { expect, test } from 'vitest';
import { readCsv } from '../../src/features/artifacts/csv';
import { readEnclosed } from '../../src/features/artifacts/enclosed';
import { displayOf } from '../../src/features/notebook/display';

const fieldsOf = (text: string) => readCsv(text, 100).map(({ fields }) => fields);

test('a quoted field holds separators, quotes and line ends, and later records know their line', () => {
  expect(readCsv('a,b\r\n"1,""x""\n2",\r\n3,4', 100)).toEqual([
    { line: 1, fields: ['a', 'b'] },
    { line: 2, fields: ['1,"x"\n2', ''] },
    { line: 4, fields: ['3', '4'] },
  ]);
});

test('the separator is found, and a damaged file is still read', () => {
  expect(fieldsOf('"a,b,c";d\n1,5;2\n')).toEqual([
    ['a,b,c', 'd'],
    ['1,5', '2'],
  ]);
  expect(fieldsOf('a\tb\n"open\t')).toEqual([
    ['a', 'b'],
    ['"open', ''],
  ]);
  expect(fieldsOf('')).toEqual([]);
  expect(readCsv('1\n2\n3\n', 2)).toHaveLength(2);
});

test('comments are read back from their message, whatever they and their files hold', () => {
  const list = String.raw`- "a \"b\".csv", version 2, line 3 ("x\"): y"): One
  - two
- "c.png", version 1, 0% from the left and 50% from the top: Here
- In some later form`;
  expect(readEnclosed(list)).toEqual([
    { path: 'a "b".csv', number: 2, anchor: { kind: 'line', line: 3 }, text: 'One\n- two' },
    { path: 'c.png', number: 1, anchor: { kind: 'point', x: 0, y: 0.5 }, text: 'Here' },
    { text: 'In some later form' },
  ]);
});

test('an output shows in its richest form, but R’s plain values stay plain', () => {
  const vector = { 'text/plain': '[1] 1 2', 'text/html': '<ol><li>1</li><li>2</li></ol>' };
  expect([displayOf(vector, {}, 'python').kind, displayOf(vector, {}, 'r').kind]).toEqual(['html', 'text']);
  expect(displayOf({ ...vector, 'image/png': ['AA', 'BB'] }, { 'image/png': { width: 420 } }, 'r')).toMatchObject({
    src: 'data:image/png;base64,AABB',
    width: 420,
  });
  expect(displayOf({ 'image/png': 7 }, {}, 'python')).toMatchObject({ kind: 'unknown', types: 'image/png' });
});
