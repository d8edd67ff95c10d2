/** What the daemon takes as an agent's id. */
export const AGENT_ID = /^[a-z\d-]{1,40}$/;
const RESERVED = ['dispatch'];

/** A free id that reads like a name. One in another script gives `agent`. */
export function idFor(name: string, taken: string[]): string {
  const words = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  const stem = words?.join('-').slice(0, 34).replace(/-$/, '') ?? 'agent';
  let id = stem;
  for (let number = 2; [...RESERVED, ...taken].includes(id); number++) id = `${stem}-${number}`;
  return id;
}
