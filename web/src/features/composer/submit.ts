import { t } from '../../i18n/index.svelte';
import { Refused } from '../../link/errors';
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

/** Every client hears of the request that a rewind takes back. Only the one that asked gets it to edit. */
export async function runCommand({ connection, drafts }: Computer, session: string, input: string) {
  const rewinds = connection.online && /^\/rewind\s+\S/.test(input);
  const stop = rewinds
    ? connection.listen((frame) => {
        if (frame.type !== 'fill_input' || frame.session !== session) return;
        stop?.();
        drafts.of(session).restore(frame.content, []);
      })
    : undefined;
  await connection.call('command', { session, input }).catch((error) => {
    if (error instanceof Refused) stop?.();
    throw error;
  });
}

/** Sends a draft and empties it. A command has no key that would make it run once, so it never waits in the outbox. */
export async function submit(computer: Computer, session: string, draft: Draft, comments: string[] = []) {
  checkLength(draft);
  const { content, images } = draft.message;
  const isCommand = COMMAND.test(content) && !draft.attachments.length;
  if (!isCommand) computer.outbox.add(session, content, images, comments.length ? { comments } : {});
  draft.clear();
  if (!isCommand) return;
  await runCommand(computer, session, content).catch((error) => {
    draft.restore(content, []);
    throw error;
  });
}
