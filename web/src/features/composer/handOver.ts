// Sending a draft by an op that has no dedupe key, and so can't wait in the outbox.

import { keep, recall } from '../../lib/storage';
import type { Draft } from './drafts.svelte';
import { checkLength } from './submit';

/** A message for an op that takes no images. They are named by their paths, as other files are. */
export const inWords = ({ content, images }: Draft['message']) =>
  [content, images.join('\n')].filter(Boolean).join('\n\n');

/** Takes out of the draft what was sent, once it is accepted. What was typed meanwhile stays. */
export async function handOver<T>(draft: Draft, send: (message: Draft['message']) => Promise<T>): Promise<T> {
  checkLength(draft);
  const { text } = draft;
  const attachments = draft.attachments.filter(({ path }) => path);
  const reply = await send(draft.message);
  for (const attachment of attachments) draft.detach(attachment);
  if (draft.text.startsWith(text)) draft.text = draft.text.slice(text.length).trimStart();
  return reply;
}

/** Gives the new row's id. If the last try got no reply, and a row with its text has appeared since, that is the one. */
export async function createOnce(
  key: string,
  text: string,
  rows: { id: string; text: string }[],
  create: () => Promise<string>,
): Promise<string> {
  const alike = rows.filter((row) => row.text === text).map(({ id }) => id);
  const unanswered = recall<{ text: string; alike: string[] }>(key);
  let id = unanswered?.text === text ? alike.find((id) => !unanswered.alike.includes(id)) : undefined;
  if (!id) {
    keep(key, { text, alike });
    id = await create();
  }
  keep(key, undefined);
  return id;
}
