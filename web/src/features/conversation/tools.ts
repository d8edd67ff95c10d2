// Reads a tool's result. Every engine writes JSON objects with these keys; anything else is shown as it is.

import { parseFields, textField, type Fields } from '../../lib/json';
import type { PlanStep } from '../../protocol';

const FAMILIES = {
  command: /^(bash|exec_command|write_stdin|shell)$/i,
  read: /^read$/i,
  edit: /^(write|str_replace|hashline_edit|apply_patch|edit|multiedit|notebookedit)$/i,
  search: /^(ripgrep|grep|glob|outline|recall)$/i,
  list: /^ls$/i,
  web: /^web_?(search|fetch)$/i,
  agent: /^(spawn_agent|wait_agent|task|agent)$/i,
  plan: /^(update_plan|todowrite|propose_plan|exitplanmode|taskcreate|taskupdate)$/i,
  question: /^ask_question$/i,
};

/** Tools that look alike, whatever an engine calls them. */
export type Family = keyof typeof FAMILIES;

/** What a card shows. */
export interface ToolResult {
  subject: string;
  path: string;
  command: string;
  diff: string;
  /** A file's text. */
  content: string;
  firstLine: number;
  image: string;
  steps: PlanStep[];
  text: string;
  error: string;
  exitCode?: number;
  deferred: boolean;
  inBackground: boolean;
}

/** A tool's family, if it has one. */
export const familyOf = (name: string) => (Object.keys(FAMILIES) as Family[]).find((key) => FAMILIES[key].test(name));

/** A tool's name for people: `mcp__github__search` is `github · search`. */
export const toolName = (name: string) => name.replace(/^mcp__/, '').replace('__', ' · ');

// eslint-disable-next-line no-control-regex -- matching escape sequences is the point
const ESCAPES = /\x1b(\[[\d;?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g;

/** A program's output without colours, and with each redrawn line as it ended up. */
export const plainOutput = (text: string) =>
  text
    .replace(ESCAPES, '')
    .split('\n')
    .map((line) => line.slice(line.lastIndexOf('\r', line.length - 2) + 1))
    .join('\n')
    .trimEnd();

/** What a card shows in some other way than as JSON. */
const KNOWN_FIELDS = ['command', 'path', 'diff', 'error', 'stdout', 'deferred', 'running'];

function stepsOf(fields?: Fields): PlanStep[] {
  const steps = Array.isArray(fields?.plan) ? (fields.plan as Fields[]) : [];
  return steps.map((step) => ({ step: textField(step, 'step'), status: textField(step, 'status') }));
}

function bodyOf(fields: Fields): string {
  if (fields.answers && typeof fields.answers === 'object') {
    const pairs = Object.entries(fields.answers);
    return pairs.map(([question, answer]) => `${question}\n→ ${answer}`).join('\n\n');
  }
  if (Array.isArray(fields.entries)) return fields.entries.join('\n');
  const streams = [textField(fields, 'stdout').trimEnd(), textField(fields, 'stderr')].filter(Boolean).join('\n');
  const text = streams || textField(fields, 'text', 'output', 'result', 'message');
  const shownOtherwise =
    KNOWN_FIELDS.some((key) => key in fields) || typeof fields.content === 'string' || stepsOf(fields).length;
  return text || (shownOtherwise ? '' : JSON.stringify(fields, null, 2));
}

/** Takes a tool's `output` apart. */
export function readResult(output: string): ToolResult {
  const fields = parseFields(output);
  const mime = textField(fields, 'mime');
  const base64 = /^image\/(png|jpeg|gif|webp)$/.test(mime) && textField(fields, 'base64');
  return {
    subject: textField(fields, 'command', 'pattern', 'query', 'url', 'path', 'target'),
    path: textField(fields, 'path'),
    command: textField(fields, 'command'),
    diff: textField(fields, 'diff'),
    content: textField(fields, 'content'),
    firstLine: Number(fields?.offset) || 1,
    image: base64 ? `data:${mime};base64,${base64}` : '',
    steps: stepsOf(fields),
    text: plainOutput(fields ? bodyOf(fields) : output),
    error: textField(fields, 'error'),
    exitCode: typeof fields?.exit_code === 'number' ? fields.exit_code : undefined,
    deferred: fields?.deferred === true,
    inBackground: fields?.running === true,
  };
}
