// Some of the user's messages are written for them, around a long text that need not be read again.

/** Such a message, taken apart. */
export interface Composed {
  kind: 'skill' | 'plan' | 'comments';
  /** The skill's name or the plan's title. */
  name: string;
  /** What the user typed. */
  said: string;
  body: string;
}

const SKILL = /^(\/[^]*?)\n\nFollow this skill\. Paths in it are .*\n\n<skill name="(.*)">\n([^]*?)(\n<\/skill>)?$/;
const APPROVAL = /^I approve the plan “(.*)”\. Carry it out\.([^]*)$/;
const COMMENTS = /^(?:([^]*)\n\n)?Comments on files that cells wrote:\n(- [^]*)$/;

/** Reads the use of a skill, the approval of a plan, or a message with comments on artifacts. */
export function readComposed(text: string): Composed | undefined {
  const [, said, name = '', body = ''] = SKILL.exec(text) ?? [];
  if (said) return { kind: 'skill', name, said, body };
  const [, typed = '', comments] = COMMENTS.exec(text) ?? [];
  if (comments) return { kind: 'comments', name: '', said: typed, body: comments };
  const [, title, plan = ''] = APPROVAL.exec(text) ?? [];
  return title ? { kind: 'plan', name: title, said: '', body: plan.trim() } : undefined;
}
