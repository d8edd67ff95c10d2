import { Lexer, type Token } from 'marked';
import { mend } from './mender.svelte';

/** A list or a table can still take in the block after it, so the last two stay open. */
const OPEN_BLOCKS = 2;
const LINK_DEFINITION = /^ {0,3}\[[^\]\n]+\]:/m;

/** Splits growing Markdown into blocks. Settled blocks are never read again, and keep their identity. */
export class BlockReader {
  #settled: Token[] = [];
  #settledText = '';

  read(source: string, streaming: boolean): Token[] {
    const text = source.includes('\r') ? source.replace(/\r\n?/g, '\n') : source;
    // A definition changes the links before it.
    if (!streaming && LINK_DEFINITION.test(text)) return lex(text);
    if (!text.startsWith(this.#settledText)) [this.#settled, this.#settledText] = [[], ''];
    const open = lex(text.slice(this.#settledText.length));
    this.#settle(open, text);
    const last = open.at(-1);
    if (streaming && last && last.type !== 'code') open.splice(-1, 1, ...lex(mend(last.raw)));
    return [...this.#settled, ...open];
  }

  #settle(open: Token[], text: string) {
    let end = this.#settledText.length;
    let closable = open.filter(({ type }) => type !== 'space').length - OPEN_BLOCKS;
    for (let next = open[0]; next && closable > 0 && text.startsWith(next.raw, end); next = open[0]) {
      if (next.type !== 'space') closable--;
      end += next.raw.length;
      this.#settled.push(next);
      open.shift();
    }
    this.#settledText = text.slice(0, end);
  }
}

function lex(text: string): Token[] {
  try {
    return new Lexer({ gfm: true, breaks: true }).lex(text);
  } catch {
    // Nesting that overflows the stack.
    return [{ type: 'code', raw: text, text }];
  }
}
