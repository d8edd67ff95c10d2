// A relay takes 20 connections a minute from one address. This browser's tabs and computers share them, so the count
// is kept in storage.

import { keep, recall } from '../../lib/storage';

const MINUTE_MS = 60_000;
/** Leaves a few for others on the same network. */
const DIALS_A_MINUTE = 18;
/** Past so many in a minute, each one makes the next automatic attempt wait a step longer. */
const PROMPT_DIALS = 3;
const STEP_MS = 2000;

const keyOf = (relay: string) => `dials.${relay}`;

/** The times of the last minute's dials, oldest first. A clock that was set back leaves none in the future. */
function recent(relay: string, now: number): number[] {
  const times = recall<number[]>(keyOf(relay));
  return Array.isArray(times) ? times.filter((time) => time > now - MINUTE_MS && time <= now) : [];
}

/** Counts a dial, unless the minute's are used up. */
export function takeDial(relay: string, now = Date.now()): boolean {
  const times = recent(relay, now);
  if (times.length >= DIALS_A_MINUTE) return false;
  keep(keyOf(relay), [...times, now]);
  return true;
}

/** The least wait before an automatic attempt. It grows early, so that a computer that is off starves no other. */
export function pauseBeforeDial(relay: string, now = Date.now()): number {
  return Math.max(0, recent(relay, now).length - PROMPT_DIALS) * STEP_MS;
}
