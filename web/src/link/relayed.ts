import { pauseBeforeDial, takeDial } from './relay/allowance';
import type { Offer, Route, StreamListener, Verdict } from './relay/stream';
import type { Channel, Transport, Trouble } from './transport';

const PAIRING_DEADLINE_MS = 20_000;
const HEALTH_DEADLINE_MS = 5000;
/** For when the relay itself says that a limit is reached, which others on this network may have done. */
const LIMITED_PAUSE_MS = 10_000;

function dial(route: Route, offer: Offer, listener: StreamListener): Channel {
  let stream: Channel | undefined;
  let wanted = true;
  import('./relay/stream')
    .then(
      ({ openStream }) => {
        if (!wanted) return;
        if (takeDial(route.address)) stream = openStream(route, offer, listener);
        else listener.closed('limited');
      },
      // Some browsers remember the failure until the page is reloaded.
      () => wanted && listener.closed('unloaded'),
    )
    .catch(() => listener.closed('garbled'));
  return {
    send: (frame) => stream?.send(frame),
    close() {
      wanted = false;
      stream?.close();
    },
  };
}

/** Encrypted streams through a relay, for a device that is paired. */
export function relayedTransport(route: Route, name: string): Transport {
  let turnedAway = false;
  return {
    open(listener) {
      let admitted = false;
      turnedAway = false;
      return dial(
        route,
        { name, events: 'watched', sessions: 'changes' },
        {
          answered(verdict) {
            if (verdict.ok) admitted = true;
            else listener.closed((verdict.code ?? 'forbidden') === 'forbidden' ? 'revoked' : 'lost');
          },
          heard: (frame) => (frame === undefined ? listener.progress() : listener.frame(frame)),
          closed(trouble) {
            turnedAway = trouble === 'limited' && !admitted;
            listener.closed('lost', trouble);
          },
        },
      );
    },
    leastPause: () => Math.max(pauseBeforeDial(route.address), turnedAway ? LIMITED_PAUSE_MS : 0),
    // The handshake's answer says so. A close code is only the relay's word.
    isRevoked: () => Promise.resolve(false),
  };
}

/** Spends a one-time code on the route's key. Without a verdict, the same key may try again. */
export async function pairThrough(route: Route, name: string, code: string) {
  let channel: Channel | undefined;
  const outcome = await new Promise<{ verdict?: Verdict; trouble?: Trouble }>((resolve) => {
    const answered = (verdict: Verdict) => resolve({ verdict });
    channel = dial(route, { name, pair: code }, { answered, heard() {}, closed: (trouble) => resolve({ trouble }) });
    setTimeout(resolve, PAIRING_DEADLINE_MS, {});
  });
  channel?.close();
  return outcome;
}

/** Whether a relay answers at an address, where a daemon might have. */
export async function isRelay(address: string): Promise<boolean> {
  try {
    const response = await fetch(`${address}healthz`, { signal: AbortSignal.timeout(HEALTH_DEADLINE_MS) });
    return (await response.text()).trim() === 'ok';
  } catch {
    return false;
  }
}
