import { t } from '../../i18n/index.svelte';
import type { Computer } from '../computers/computer.svelte';
import type { Draft } from './drafts.svelte';

/** The daemon's limit. A frame far beyond it would close the connection at every try. */
const LONGEST_MESSAGE_BYTES = 2 ** 20;
/** `/usr/bin is odd` is a message. */
const COMMAND = /^\/[a-z][\w:-]*(\s|$)/i;

/** Fails if the daemon would not take this draft for its length. */
export function checkLength({ message }: Draft) {
  if (new Blob([message.content]).size > LONGEST_MESSAGE_BYTES) throw new Error(t.messageTooLong);
}

/** Sends a draft and empties it. A command has no key that would make it run once, so it never waits in the outbox. */
export async function submit({ connection, outbox }: Computer, session: string, draft: Draft) {
  checkLength(draft);
  const { content, images } = draft.message;
  const isCommand = COMMAND.test(content) && !draft.attachments.length;
  if (!isCommand) outbox.add(session, content, images);
  draft.clear();
  if (!isCommand) return;
  await connection.call('command', { session, input: content }).catch((error) => {
    draft.restore(content, []);
    throw error;
  });
}
