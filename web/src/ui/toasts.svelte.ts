import { causeOf } from '../lib/format';

const SHOWN_MS = 6000;

/** A short message, with something to do about it if there is anything. */
interface Toast {
  text: string;
  action?: { label: string; run(): void };
}

let timer: ReturnType<typeof setTimeout>;

/** The message on screen. */
export const toasts = $state<{ current?: Toast }>({});

/** Shows a message for a few seconds, in place of the one before. */
export function toast(text: string, action?: Toast['action']) {
  toasts.current = { text, action };
  clearTimeout(timer);
  timer = setTimeout(() => (toasts.current = undefined), SHOWN_MS);
}

/** Runs what the user asked for, says why if it fails, and tells whether it worked. */
export async function attempt(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    toast(causeOf(error));
    return false;
  }
}
