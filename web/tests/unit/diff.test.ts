import { expect, test } from 'vitest';
import { countChanges, markChanges, parseDiff } from '../../src/features/files/diff';

test('a removed comment is not taken for a header, and lines are numbered', () => {
  const diff =
    '--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7,2 @@ select\n--- old\n+++ new\n same\n\\ No newline at end of file\n';
  expect(parseDiff(diff)).toEqual([
    { kind: 'file', text: 'q.sql' },
    { kind: 'hunk', text: 'select' },
    { kind: 'removed', text: '-- old', number: 7 },
    { kind: 'added', text: '++ new', number: 7 },
    { kind: 'same', text: 'same', number: 8 },
  ]);
  expect(countChanges(diff)).toEqual({ added: 1, removed: 1 });
});

test('a deleted file keeps its name, and a binary one says so', () => {
  const diff = '--- a/gone\r\n+++ /dev/null\r\n@@ -1 +0,0 @@\r\n-x\r\nBinary files a/p and b/p differ\r\n';
  expect(parseDiff(diff).map(({ text }) => text)).toEqual(['gone', '', 'x', 'Binary files a/p and b/p differ']);
});

test.for([
  ['-sum(item.price);\n+sum(item.cents);', ['price', 'cents']],
  ['-a 😀\n+a 😁', ['😀', '😁']],
  ['-f(a)\n+f(a, a)', ['', ', a']],
  ['-  one\n+  two', [undefined, undefined]],
  ['-f(a)\n+f(b)\n+f(c)', [undefined, undefined, undefined]],
] as const)('what differs within %j is marked', ([diff, marks]) => {
  expect(markChanges(parseDiff(diff)).map(({ text, change }) => change && text.slice(...change))).toEqual(marks);
});
