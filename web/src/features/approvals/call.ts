import { t } from '../../i18n/index.svelte';
import { parseFields, textField, type Fields } from '../../lib/json';
import { familyOf, languageOf, toolName } from '../conversation/tools';

/** Whether a command asks to leave the sandbox, in the words of the built-in engine, Codex or Claude Code. */
const escalates = (fields?: Fields) =>
  fields?.escalate === true ||
  fields?.sandbox_permissions === 'require_escalated' ||
  fields?.dangerouslyDisableSandbox === true;

/** The question that a card puts about a call. */
export function questionFor({ name, arguments: json }: { name: string; arguments: string }): string {
  const family = familyOf(name);
  const language = languageOf(name);
  if (language) return t.ask[language];
  if (name === 'mcp_elicitation') return t.question;
  if (family === 'command' && escalates(parseFields(json))) return t.ask.escalation;
  return family === 'command' || family === 'edit' || family === 'plan' ? t.ask[family] : t.askTool(toolName(name));
}

const marked = (mark: string, text: string) =>
  (text ? text.replace(/\n$/, '').split('\n') : []).map((line) => mark + line);

/** What an edit's arguments would change, for cards that come with no diff. It has no line numbers. */
function diffOf(fields: Fields): string {
  const edits = (Array.isArray(fields.edits) ? fields.edits : [fields]) as Fields[];
  const hunks = edits.map((edit) => [
    ...marked('-', textField(edit, 'oldText', 'old_string')),
    ...marked('+', textField(edit, 'newText', 'new_string', 'content')),
  ]);
  return hunks.flatMap((lines) => (lines.length ? ['@@', ...lines] : [])).join('\n');
}

/** Everything that a person needs to judge a call. What has no view of its own is shown as JSON. */
export function readCall(name: string, json: string) {
  const fields = parseFields(json) ?? {};
  const family = familyOf(name);
  const command =
    family === 'command' ? textField(fields, 'command') : languageOf(name) ? textField(fields, 'code') : '';
  const diff = family === 'edit' ? diffOf(fields) : '';
  const plan = family === 'plan' ? textField(fields, 'plan', 'markdown') : '';
  const other = command || diff || plan || !Object.keys(fields).length ? '' : JSON.stringify(fields, null, 2);
  const reason = textField(fields, 'justification', 'reason', 'description');
  return { command, diff, plan, other, reason, escalation: escalates(fields) };
}
