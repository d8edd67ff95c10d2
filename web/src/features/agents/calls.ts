// Reads the calls of the tools that agents are lent. Their summaries start with the action, or with the recipient.

import { AlarmClock, BookUser, MessageCircleQuestionMark, Newspaper, Send } from 'lucide';

/** The tools, with their icons. */
export const AGENT_TOOLS = {
  message_agent: Send,
  timer: AlarmClock,
  brief: BookUser,
  question: MessageCircleQuestionMark,
  report: Newspaper,
};

export type AgentTool = keyof typeof AGENT_TOOLS;

/** Which of them a call is. */
export const agentToolOf = (name: string) => (Object.keys(AGENT_TOOLS) as AgentTool[]).find((tool) => tool === name);

/** A summary's first word, where that is the action or the recipient, and the rest. */
export function splitSummary(tool: AgentTool, summary: string) {
  const split = tool === 'question' || tool === 'report' ? null : /^([\w-]+):? ?([^]*)$/.exec(summary);
  return { first: split?.[1] ?? '', rest: split?.[2] ?? summary };
}
