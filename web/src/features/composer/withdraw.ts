import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';

/** Enough of a queued text to know it by. The queue's own copy may be cut. */
const KNOWN_BY_CHARACTERS = 1000;

/** A message in a session's queue. */
export interface Queued {
  session: string;
  execution_id?: string;
  text: string;
}

/**
 * Takes a message out of the queue, and hands over the whole of it unless it has already run.
 * That comes in an event after the reply, or in the replay after a lost connection.
 */
export async function withdraw(
  connection: Connection,
  { session, execution_id, text }: Queued,
  take: (content: string, images: string[]) => void,
) {
  const stop = connection.listen((frame) => {
    if (frame.type === 'user_message' && frame.execution_id === execution_id) stop();
    if (frame.type !== 'unqueued' || frame.session !== session) return;
    if (!frame.content.startsWith(text.slice(0, KNOWN_BY_CHARACTERS))) return;
    stop();
    take(frame.content, frame.images);
  });
  const wasOnline = connection.online;
  await connection.call('unqueue', { session, execution_id }).catch((error) => {
    if (error instanceof Refused || !wasOnline) stop();
    throw error;
  });
}
