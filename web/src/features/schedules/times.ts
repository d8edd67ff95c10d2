// Times for people. A schedule's are the computer's, which need not be this browser's.

import { ta } from '../../i18n/agents';
import { t } from '../../i18n/index.svelte';
import type { Schedule } from '../../protocol';

/** Monday first; 0 is Sunday, as on the wire. */
export const WEEK = [1, 2, 3, 4, 5, 6, 0];

/** How long until a time, such as "in 3 hours". */
export function fromNow(time: number, now: number): string {
  const minutes = Math.round((time - now) / 60_000);
  if (minutes < 1) return ta.anyMoment;
  const words = new Intl.RelativeTimeFormat(t.locale);
  if (minutes < 60) return words.format(minutes, 'minute');
  return minutes < 48 * 60
    ? words.format(Math.round(minutes / 60), 'hour')
    : words.format(Math.round(minutes / 1440), 'day');
}

/** 4 January 1970 was a Sunday. */
export const dayName = (day: number) => new Date(1970, 0, 4 + day).toLocaleDateString(t.locale, { weekday: 'short' });

/** When a task runs, such as "Weekdays at 09:00". */
export function rhythm({ repeat, time, days, date }: Schedule): string {
  if (repeat === 'hourly') return ta.hourlyAt(time.slice(-2));
  if (repeat === 'once')
    return ta.at(new Date(`${date}T12:00`).toLocaleDateString(t.locale, { dateStyle: 'medium' }), time);
  if (repeat !== 'weekly') return ta.at(ta.repeats[repeat], time);
  return ta.at(ta.listed(WEEK.filter((day) => days.includes(day)).map((day) => dayName(day))), time);
}
