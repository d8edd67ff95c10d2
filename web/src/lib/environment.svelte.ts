import { MediaQuery } from 'svelte/reactivity';

const CLOCK_TICK_MS = 30_000;

/** Whether there is room for the sidebar. */
export const wide = new MediaQuery('min-width: 860px');
/** Whether there is room for a panel beside a conversation. */
export const roomy = new MediaQuery('min-width: 1180px');
/** Whether the user types on glass. */
export const touch = new MediaQuery('pointer: coarse');

/** Whether the page is on screen, and the time for texts such as "5m". */
export const tab = $state({ visible: !document.hidden, now: Date.now() });

document.addEventListener('visibilitychange', () => Object.assign(tab, { visible: !document.hidden, now: Date.now() }));
setInterval(() => (tab.now = Date.now()), CLOCK_TICK_MS);

/** Whether this is an iPhone or iPad; the latter calls itself a Mac. */
export const isIos =
  /iPhone|iPad/.test(navigator.userAgent) || (/Mac/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);

/** Whether the page runs as an installed app. */
export const isInstalled = matchMedia('(display-mode: standalone)').matches;
