import { randomId } from '../../lib/bytes';
import { keep, keysUnder, recall } from '../../lib/storage';
import { directTransport } from '../../link/direct';
import type { Host } from '../../link/relay/stream';
import { relayedTransport } from '../../link/relayed';
import { Computer, type SavedComputer } from './computer.svelte';
import { deviceName } from './device';

const SAVED = 'computer.';
const LAST_USED = 'last-computer';

/** Every computer that this browser is paired with. All stay connected, so each can say that it needs the user. */
class Computers {
  all = $state.raw<Computer[]>([]);

  constructor() {
    this.#load();
    addEventListener('storage', ({ key }) => (key?.includes(SAVED) ?? true) && this.#load());
  }

  /** The computer with this id, or else the one that was used last. */
  find(id: string): Computer | undefined {
    const withId = (wanted?: string) => this.all.find(({ saved }) => saved.id === wanted);
    return withId(id) ?? withId(recall(LAST_USED)) ?? this.all[0];
  }

  prefer(computer: Computer) {
    keep(LAST_USED, computer.saved.id);
  }

  /**
   * Pairing again keeps a computer's id, and so its drafts and unsent messages. Behind a relay it is known by its key,
   * which the handshake has proved: a link can claim any host id.
   */
  add(address: string, token: string, host?: Host): Computer {
    const old = this.all.find(({ saved }) => saved.host?.key === host?.key && (host || saved.address === address));
    const name = old?.name ?? new URL(address).hostname;
    const saved = { id: old?.saved.id ?? randomId(3), address, host, token, name };
    old?.connection.stop();
    keep(SAVED + saved.id, saved);
    const computer = connect(saved);
    this.all = [...this.all.filter((other) => other !== old), computer];
    return computer;
  }

  /** Erases a computer's token, drafts, unsent messages and notifications from this browser. */
  forget(computer: Computer) {
    computer.notifications.turnOff().catch(console.warn);
    computer.connection.stop();
    for (const key of [SAVED + computer.saved.id, ...keysUnder(`${computer.saved.id}.`)]) keep(key, undefined);
    this.all = this.all.filter((other) => other !== computer);
  }

  probe() {
    for (const { connection } of this.all) connection.probe();
  }

  /** Takes up what is stored, which another tab may have changed. */
  #load() {
    const stored = keysUnder(SAVED).flatMap((key) => recall<SavedComputer>(key) ?? []);
    const before = this.all;
    this.all = stored
      .filter(({ address, token }) => address && token)
      .map((saved) => before.find((known) => known.saved.token === saved.token) ?? connect(saved));
    for (const gone of before.filter((computer) => !this.all.includes(computer))) gone.connection.stop();
  }
}

function connect(saved: SavedComputer): Computer {
  const { address, host, token } = saved;
  const transport = host
    ? relayedTransport({ address, host, secret: token }, deviceName())
    : directTransport(address, token);
  const computer = new Computer(saved, transport);
  computer.connection.listen((frame) => {
    if (frame.type === 'hello' && frame.host !== saved.name) keep(SAVED + saved.id, { ...saved, name: computer.name });
  });
  return computer;
}

export const computers = new Computers();
