import { Lexer } from 'marked';
import { expect, test } from 'vitest';
import { BlockReader } from '../../src/features/markdown/blocks';

const BLOCKS = [
  '# Title',
  'Plain **bold** and `code`, 你好.',
  'Setext\n---',
  '- one\n- two\n\n  more of two',
  '1. first\n2. second',
  '```js\nlet a;\n\nlet b;\n```',
  '| a | b |\n|---|---|\n| 1 | 2 |',
  '> quoted\nlazy',
  '    indented',
  'See [this][it].',
  '[it]: https://example.com',
];

/** Whole numbers below a bound, the same for a seed. */
const dice = (seed: number) => (bound: number) => (seed = (seed * 48_271) % 2_147_483_647) % bound;
const shape = (tokens: { type: string; raw: string }[]) =>
  tokens.filter(({ type }) => type !== 'space').map(({ type, raw }) => [type, raw.trim()]);

test('text that streams in ends as the blocks that it has when read at once', () => {
  for (let seed = 1; seed <= 150; seed++) {
    const roll = dice(seed);
    const text = Array.from({ length: 8 }, () => `${BLOCKS[roll(BLOCKS.length)]}${'\n'.repeat(1 + roll(3))}`).join('');
    const reader = new BlockReader();
    for (let end = 0; end < text.length; end += 1 + roll(12)) reader.read(text.slice(0, end), true);
    expect(shape(reader.read(text, false)), text).toEqual(shape(new Lexer({ gfm: true, breaks: true }).lex(text)));
  }
});

test('settled blocks keep their identity', () => {
  const reader = new BlockReader();
  const [first] = reader.read('a\n\nb\n\nc\n\nd', true);
  expect(reader.read('a\n\nb\n\nc\n\nd more', true)[0]).toBe(first);
});
