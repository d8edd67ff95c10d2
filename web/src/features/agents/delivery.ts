// Messages that the daemon delivers to an agent's session, under a line that says who sent them.

import { AlarmClock, Bot, CalendarClock, Mail, MessageCircleReply, User } from 'lucide';
import { t } from '../../i18n/index.svelte';
import type { Agents } from './agents.svelte';

/** `from` is as on the wire: `user`, or a kind, a colon and an id. */
export interface Delivery {
  from: string;
  body: string;
}

const LINES: [prefix: string, line: RegExp][] = [
  ['agent:', /^message from agent (\S+)$/],
  ['timer:', /^timer (\S+) fired$/],
  ['schedule:', /^scheduled task (\S+)$/],
  ['question:', /^answer to your question (\S+)$/],
  ['task:', /^task (\S+) update$/],
  ['', /^message from (.+)$/],
];

/** The delivery that a session's message is, unless it is a person's own words. */
export function readDelivery(text: string): Delivery | undefined {
  const [whole, line = ''] = /^\[([^\n\]]{1,200}) · [\w-]+\](?:\n|$)/.exec(text) ?? [];
  for (const [prefix, pattern] of LINES) {
    const id = pattern.exec(line)?.[1];
    if (whole && id) return { from: prefix + id, body: text.slice(whole.length) };
  }
}

/** Who sent it, what it is about, and its text without the wording that is meant for the model. */
export function describeDelivery({ from, body }: Delivery, agents: Pick<Agents, 'nameOf' | 'schedules'>) {
  const [, kind, id = ''] = /^(\w+):(.*)$/.exec(from) ?? [];
  const plain = { about: '', text: body, agent: '' };
  if (from === 'user') return { ...plain, icon: User, sender: t.sender.user };
  if (kind === 'agent') return { ...plain, icon: Bot, sender: t.sender.other(agents.nameOf(id)), agent: id };
  if (kind === 'timer') return { ...plain, icon: AlarmClock, sender: t.sender.timer };
  if (kind === 'schedule') {
    const [, named, text = body] = /^定时任务「(.*)」：\n([^]*)$/.exec(body) ?? [];
    const name = named ?? agents.schedules.find((schedule) => schedule.id === id)?.name;
    return { ...plain, icon: CalendarClock, sender: [t.sender.schedule, name].filter(Boolean).join(' · '), text };
  }
  if (kind === 'question') {
    const [, about = '', text = body] = /^Q: ([^]*?)\nA: ([^]*)$/.exec(body) ?? [];
    return { ...plain, icon: MessageCircleReply, sender: t.sender.question, about, text };
  }
  return { ...plain, icon: Mail, sender: t.sender.other(from) };
}
