// The built-in engine answers some commands in lines of text. Whatever is not understood here stays text.

/** What a command answered. */
export interface Report {
  kind: 'context' | 'usage' | 'sandbox' | 'skills' | 'help';
  /** What its first line says: for `context` the tokens used, the window and the threshold; for `sandbox` the mode. */
  head: string[];
  rows: { label: string; value: string }[];
  /** The lines that are no row. */
  rest: string[];
}

const PAIR = /^([A-Z][\w -]{2,30}(?: \([^)]*\))?): (.*)$/gm;
const FORMS: [Report['kind'], head: RegExp, row: RegExp][] = [
  ['context', /^About (\d+) of (\d+) tokens are in use; the context is compacted past (\d+)\.\n/, PAIR],
  ['usage', /^(?=Turns: \d+\n)/, PAIR],
  ['sandbox', /^Sandbox: ([\w-]+)\n/, PAIR],
  ['skills', /^(?=\/[\w.-]+: .*\n {2}\/)/, /^(\/[\w.-]+): (.*)\n {2}\/.*$/gm],
  ['help', /^Type a request.*\n/, /^(\/\S+(?: [^\s].*?)??)(?: {2,}|\n {2,}| (?=[A-Z]))(\S.*)$/gm],
];

/** The report that an `info` holds, if it holds one. */
export function readReport(text: string): Report | undefined {
  for (const [kind, first, row] of FORMS) {
    const [start, ...head] = first.exec(text) ?? [];
    if (start === undefined) continue;
    const body = text.slice(start.length);
    const rows = [...body.matchAll(row)].map(([, label = '', value = '']) => ({ label, value }));
    return { kind, head, rows, rest: body.replace(row, '').split('\n').filter(Boolean) };
  }
}
