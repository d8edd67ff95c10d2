import { t } from '../i18n/index.svelte';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MOMENT = {
  weekday: 'short',
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
} as const;

/** How long ago a time was, in a word or two. */
export function ago(time: number, now: number): string {
  const passed = now - time;
  if (passed < MINUTE) return t.justNow;
  if (passed < HOUR) return t.minutesAgo(Math.floor(passed / MINUTE));
  if (passed < DAY) return t.hoursAgo(Math.floor(passed / HOUR));
  if (passed < 7 * DAY) return t.daysAgo(Math.floor(passed / DAY));
  return new Date(time).toLocaleDateString(t.locale, { month: 'short', day: 'numeric' });
}

/** A day and a time in a zone, or in the browser's if it does not know that one. */
export function moment(time: number, timeZone?: string): string {
  try {
    return new Date(time).toLocaleString(t.locale, { ...MOMENT, timeZone });
  } catch {
    return new Date(time).toLocaleString(t.locale, MOMENT);
  }
}

/** A count such as 12.4K. */
export const compact = (count: number) =>
  count.toLocaleString(t.locale, { notation: 'compact', maximumFractionDigits: 1 });

/** A file's size such as 1.2 MB. */
export function fileSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** What went wrong, for people. */
export const causeOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
