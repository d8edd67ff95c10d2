import { tn } from '../../i18n/notebook';
import { parseFields, textField } from '../../lib/json';
import type { Cell, CellOutput, Language, Recovery } from '../../protocol';
import type { Entry } from '../conversation/entry.svelte';
import { languageOf } from '../conversation/tools';

/** The languages' names, which are the same in every tongue. */
export const LANGUAGES: Record<Language, string> = { python: 'Python', r: 'R' };

/** Whether a cell waits or runs. */
export const isOpen = ({ status }: Cell) => status === 'queued' || status === 'running';

/** The cell that the agent's call ran. A call names it only in its result. */
export const cellOfCall = (entry: Entry) =>
  (languageOf(entry.tool.name) && textField(parseFields(entry.text), 'cell')) || undefined;

/** The line that says most about a cell: its first, past any imports. */
export function gistOf(code: string): string {
  const lines = code.trim().split('\n');
  return lines.find((line) => /^(?!import |from |library\(|%)\S/.test(line)) ?? lines[0] ?? '';
}

/** A cell's outputs with one more. A stream goes on from the last, if that is of the same stream. */
export function withOutput(outputs: CellOutput[], next: CellOutput): CellOutput[] {
  const last = outputs.at(-1);
  const goesOn = last?.output_type === 'stream' && next.output_type === 'stream' && last.name === next.name;
  return goesOn ? outputs.with(-1, { ...last, text: last.text + next.text }) : [...outputs, next];
}

/** How long a cell ran, such as 12 ms, 3.4 s or 2 min 5 s. */
export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/** How a recovery went, in a sentence. */
export const describeRecovery = ({ status, replayed, skipped }: Recovery) =>
  status === 'partial' ? tn.recoveredInPart(replayed.length, skipped.length) : tn.recovered(replayed.length);
