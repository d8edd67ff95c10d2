import { createContext } from 'svelte';
import { linkTo, type Screens } from '../../app/router.svelte';
import { t } from '../../i18n/index.svelte';
import { withTilde } from '../../lib/paths';
import { Connection } from '../../link/connection.svelte';
import type { Host } from '../../link/relay/stream';
import type { Transport } from '../../link/transport';
import type { SessionRow, SessionState } from '../../protocol';
import { Agents } from '../agents/agents.svelte';
import { Actions } from '../approvals/actions.svelte';
import { Drafts } from '../composer/drafts.svelte';
import { Outbox } from '../composer/outbox.svelte';
import { Conversations } from '../conversation/conversation.svelte';
import { Dispatches } from '../dispatch/dispatches.svelte';
import { Inbox } from '../inbox/inbox.svelte';
import { Notifications } from '../notifications/notifications.svelte';
import { Requirements } from '../requirements/requirements.svelte';
import { Engines } from '../sessions/engines.svelte';
import { Projects } from '../sessions/projects.svelte';
import { Sessions } from '../sessions/sessions.svelte';
import { Unread } from '../sessions/unread.svelte';

/** What the browser keeps about a computer. Everything else that it keeps for one is under `<id>.`. */
export interface SavedComputer {
  id: string;
  /** The daemon's, or with `host` its relay's. */
  address: string;
  host?: Host;
  /** A token, or with `host` this device's static key. */
  token: string;
  name: string;
}

/** One daemon: its connection, and each feature's store. */
export class Computer {
  readonly connection: Connection;
  readonly sessions: Sessions;
  readonly unread: Unread;
  readonly projects: Projects;
  readonly engines: Engines;
  readonly actions: Actions;
  readonly agents: Agents;
  readonly inbox: Inbox;
  readonly requirements: Requirements;
  readonly dispatches: Dispatches;
  readonly outbox: Outbox;
  readonly drafts: Drafts;
  readonly conversations: Conversations;
  readonly notifications: Notifications;
  readonly saved: SavedComputer;

  constructor(saved: SavedComputer, transport: Transport) {
    this.saved = saved;
    this.connection = new Connection(transport);
    this.sessions = new Sessions(this.connection);
    this.unread = new Unread(this.connection, `${saved.id}.unread`);
    this.projects = new Projects(this.connection);
    this.engines = new Engines(this.connection);
    this.actions = new Actions(this.connection);
    this.agents = new Agents(this.connection);
    this.inbox = new Inbox(this.connection);
    this.requirements = new Requirements(this.connection);
    this.dispatches = new Dispatches(this.connection);
    this.outbox = new Outbox(this.connection, `${saved.id}.outbox.`);
    this.drafts = new Drafts(this.connection, `${saved.id}.draft.`);
    this.conversations = new Conversations(this.connection);
    this.notifications = new Notifications(this.connection, saved.id);
  }

  get name() {
    return this.connection.hello?.host || this.saved.name;
  }

  /** How this browser reaches it. */
  get whereabouts() {
    const { address, host } = this.saved;
    return host ? t.throughRelay(new URL(address).host) : address;
  }

  /** Whether this page has a local client's rights. */
  get isLocal() {
    return this.connection.hello?.role === 'local';
  }

  /** The sessions that stand still until a person answers. */
  get stalled() {
    return this.sessions.current.filter(({ state }) => state === 'waiting' || state === 'blocked');
  }

  /** How many things wait for the user. */
  get waiting() {
    const { actions, inbox, stalled, requirements, dispatches } = this;
    return [actions.open, inbox.questions, stalled, requirements.asking, dispatches.awaiting].flat().length;
  }

  /** A session's state, counting a deferred action, an agent's question or a step to confirm as waiting. */
  stateOf(row: SessionRow): SessionState {
    return row.state === 'idle' && this.leftBy(row.session) ? 'waiting' : row.state;
  }

  /** How many things a session has left for the user, without standing still for them. */
  leftBy(session: string) {
    const step = Number(this.requirements.asksIn(session));
    return this.actions.of(session).length + this.inbox.questionsIn(session).length + step;
  }

  /** The link to one of this computer's screens. */
  link<S extends keyof Screens>(screen: S, params?: Screens[S]) {
    return linkTo(this.saved.id, screen, params);
  }

  /** A path as its owner would write it. */
  shortPath(path: string) {
    return withTilde(path, this.connection.hello?.home ?? '');
  }
}

/** The computer whose screens are shown. */
export const [useComputer, provideComputer] = createContext<Computer>();
