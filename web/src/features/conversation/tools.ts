// Reads a tool's result. Every engine writes JSON objects with these keys; anything else is shown as it is.

import { parseFields, textField, type Fields } from '../../lib/json';
import type { PlanStep } from '../../protocol';

const FAMILIES = {
  command: /^(bash|exec_command|write_stdin|shell)$/i,
  read: /^read$/i,
  edit: /^(write|str_replace|hashline_edit|apply_patch|edit|multiedit|notebookedit)$/i,
  search: /^(ripgrep|grep|glob|outline)$/i,
  recall: /^recall$/,
  skill: /^skill$/i,
  list: /^ls$/i,
  web: /^web_?(search|fetch)$/i,
  agent: /^(spawn_agent|list_agents|send_message|close_agent|task|agent)$/i,
  wait: /^wait_agent$/,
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
  /** A page that was fetched. */
  page?: { url: string; title: string; status: number };
  /** The built-in engine's subagents that the call concerns. */
  agents: Fields[];
  /** Of an edit that was allowed in part: how many hunks were, and of how many. */
  hunks?: [number, number];
  text: string;
  error: string;
  exitCode?: number;
  deferred: boolean;
  inBackground: boolean;
}

/** A tool's family, if it has one. */
export const familyOf = (name: string) => (Object.keys(FAMILIES) as Family[]).find((key) => FAMILIES[key].test(name));

/** The language of the cell that a tool runs, if it runs one. */
export const languageOf = (name: string) => (name === 'python' || name === 'r' ? name : undefined);

/** A tool's name for people: `mcp__github__search` is `github · search`. */
export const toolName = (name: string) => name.replace(/^mcp__/, '').replace('__', ' · ');

/** The name of the skill that a path is the text of. A model loads a skill by reading that. */
export const skillAt = (path: string) => /\/skills\/([^/]+)\/SKILL\.md$/.exec(path)?.[1];

/** An MCP call's arguments on one line: `{"a":1,"b":"x"}` is `a: 1, b: x`. */
export function inShort(json: string): string {
  const fields = parseFields(json);
  const pair = ([name, value]: [string, unknown]) =>
    `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`;
  return fields ? Object.entries(fields).map(pair).join(', ') : json;
}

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
const KNOWN_FIELDS = ['command', 'path', 'diff', 'error', 'stdout', 'deferred', 'running', 'text'];

function stepsOf(fields?: Fields): PlanStep[] {
  const steps = Array.isArray(fields?.plan) ? (fields.plan as Fields[]) : [];
  return steps.map((step) => ({ step: textField(step, 'step'), status: textField(step, 'status') }));
}

const listOf = (value: unknown) => (Array.isArray(value) ? value : []);

const agentsOf = (fields?: Fields) => [fields, ...listOf(fields?.agents)].filter((it): it is Fields => it?.task_name);

function pageOf(fields?: Fields): ToolResult['page'] {
  const [url, status] = [textField(fields, 'url'), fields?.status];
  return url && typeof status === 'number' ? { url, title: textField(fields, 'title'), status } : undefined;
}

function bodyOf(fields: Fields): string {
  if (fields.answers && typeof fields.answers === 'object') {
    const pairs = Object.entries(fields.answers);
    return pairs.map(([question, answer]) => `${question}\n→ ${answer}`).join('\n\n');
  }
  if (Array.isArray(fields.agents) || fields.task_name) return '';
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
  const [applied, rejected] = [listOf(fields?.applied_hunks).length, listOf(fields?.rejected_hunks).length];
  return {
    subject: textField(fields, 'command', 'pattern', 'query', 'url', 'path', 'target'),
    path: textField(fields, 'path'),
    command: textField(fields, 'command'),
    diff: textField(fields, 'diff'),
    content: textField(fields, 'content'),
    firstLine: Number(fields?.offset) || 1,
    image: base64 ? `data:${mime};base64,${base64}` : '',
    steps: stepsOf(fields),
    page: pageOf(fields),
    agents: agentsOf(fields),
    hunks: rejected ? [applied, applied + rejected] : undefined,
    text: plainOutput(fields ? bodyOf(fields) : output),
    error: textField(fields, 'error'),
    exitCode: typeof fields?.exit_code === 'number' ? fields.exit_code : undefined,
    deferred: fields?.deferred === true,
    inBackground: fields?.running === true,
  };
}
