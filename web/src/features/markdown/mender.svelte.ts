let remend = $state.raw<typeof import('remend').default>();

/** Fetches the mender. Only a text that is being written needs it, so a conversation opens without it. */
export function loadMender() {
  import('remend').then((module) => (remend = module.default), console.warn);
}

/** Closes the marks that a half-written block has left open, once the mender has come. */
export const mend = (block: string) =>
  remend?.(block, { linkMode: 'text-only', katex: false, htmlTags: false }) ?? block;
