// Finds a hit in its conversation, and marks its words there.

import { te } from '../../i18n/engine';
import type { Connection } from '../../link/connection.svelte';
import type { Conversation } from '../conversation/conversation.svelte';
import { entriesOf, type Entry } from '../conversation/entry.svelte';

/** An item has no id, so a hit is known by its start and by the messages among this many items before it. */
const KNOWN_BY_ITEMS = 12;
const KNOWN_BY_CHARACTERS = 200;
const PAGE_ITEMS = 500;

const messagesOf = (entries: Entry[]) => entries.filter(({ kind }) => kind === 'user' || kind === 'assistant');
const startOf = (entry?: Entry) => entry && `${entry.kind} ${entry.text.trim().slice(0, KNOWN_BY_CHARACTERS)}`;

/** Loads a conversation back to the message that ends the page at `before`, unless `signal` says to stop. */
export async function seek(connection: Connection, conversation: Conversation, before: string, signal: AbortSignal) {
  const { id: session, transcript } = conversation;
  const page = await connection.call('transcript_page', { session, before, limit: KNOWN_BY_ITEMS });
  const wanted = messagesOf(entriesOf(page.items)).map(startOf).reverse();
  while (!signal.aborted) {
    const messages = messagesOf(transcript.entries);
    const found = messages.findLast((_, at) => wanted.every((start, back) => start === startOf(messages[at - back])));
    if (found) return found;
    if (!transcript.before) throw new Error(te.hitGone);
    await conversation.loadEarlier(PAGE_ITEMS);
  }
}

function rangesOf(row: Element, words: string[]): Range[] {
  const pattern = new RegExp(words.map((word) => word.replace(/[^\p{L}\p{N}]/gu, '.')).join('|'), 'giu');
  const [texts, ranges] = [document.createTreeWalker(row, NodeFilter.SHOW_TEXT), [] as Range[]];
  for (let node; (node = texts.nextNode());) {
    for (const { index, 0: match } of (node as Text).data.matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + match.length);
      ranges.push(range);
    }
  }
  return ranges;
}

/** Marks words in a row while it is drawn, which for a long reply takes some frames, and shows the first of them. */
export function marking(words: string) {
  let shown = false;
  return (row: Element) => {
    function mark() {
      const ranges = words ? rangesOf(row, words.split(' ').filter(Boolean)) : [];
      CSS.highlights?.set('found', new Highlight(...ranges));
      const view = row.closest('.scroll');
      if (shown || !ranges[0] || !view) return;
      shown = true;
      const below = ranges[0].getBoundingClientRect().top - view.getBoundingClientRect().top;
      if (below > view.clientHeight * 0.75) view.scrollTop += below - view.clientHeight / 3;
    }
    const changes = new MutationObserver(mark);
    changes.observe(row, { childList: true, characterData: true, subtree: true });
    mark();
    return () => {
      changes.disconnect();
      CSS.highlights?.delete('found');
    };
  };
}
