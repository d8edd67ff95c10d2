import { byName, plural } from '../en';

export const en = {
  // Search and history
  searchAll: 'Search all sessions',
  searchTitle: 'Find what was said',
  searchText: 'Your messages and the replies, in every session and from every engine.',
  inMessages: 'Messages',
  nothingFound: 'Nothing matches',
  nothingFoundText: 'A message must have every word. Reasoning and tool output are not searched.',
  hitCount: (count: number, more: boolean) => `${more ? 'Over ' : ''}${plural(count, 'message')} found`,
  narrowDown: 'There are more. Add a word to narrow them down.',
  searchMessagesFor: (words: string) => `Search messages for “${words}”`,
  hitGone: 'That message is no longer in this conversation.',
  elsewhere: 'Elsewhere',
  noneElsewhere: 'Nothing saved elsewhere',
  elsewhereText:
    'What an earlier JuCode, Claude Code or Codex saved in your projects. Add a folder as a project to see its conversations.',

  // Plans
  planStates: { draft: 'Draft', pending: 'Proposed', approved: 'Approved', revising: 'Replaced' },
  copyPlan: 'Copy the plan',
  carryOutIn: 'Carry it out in',
  approve: 'Approve',
  revise: 'Revise…',
  whatToChange: 'What should change?',
  sendBack: 'Send back',

  // The context
  pausedTitle: 'Your requests fill the context',
  pausedText: 'They are kept word for word. Release all but the latest, or pick a model with a larger window.',
  release: 'Release older ones',

  // Trust
  trustTitle: 'Trust this project?',
  trustText: 'It brings its own skills or commands, which instruct the model. None is loaded until you trust it.',
  trust: 'Trust',
  distrust: 'Don’t trust',
  trustRepository: (path: string) => `Trust all of ${path}`,

  // Subagents
  toolCalls: (count: number) => plural(count, 'tool call'),
  openTrace: (name: string) => `Trace of ${name}`,
  trace: 'Trace',

  // Branches
  treeText: 'Pick where to go on from. Nothing is erased, and files stay as they are.',
  rewindText: 'Pick a request to go back before it and edit it. What followed stays as a branch, and so do the files.',
  noRequests: 'Nothing has been asked yet.',
  here: 'You are here',
  branchName: 'Name of a new branch',
  fork: 'Branch off',
  afterTheTurn: 'This has to wait until the turn is over.',

  // The answers of commands
  reportTitles: { context: 'Context', usage: 'Usage', sandbox: 'Sandbox', skills: 'Skills', help: 'Commands' },
  contextFill: (used: string, window: string, next: string) => `${used} of ${window} tokens. Shortened past ${next}.`,
  reportLabels: byName({}),
  sandboxes: byName({ 'read-only': 'Read only', 'workspace-write': 'Project only', 'full-access': 'None' }),

  // MCP
  serverStates: byName({ connecting: 'Connecting', connected: 'Connected', failed: 'Failed', disabled: 'Off' }),
  toolCount: (count: number) => plural(count, 'tool'),
  noServers: 'No MCP servers',
  noServersText: 'A server gives the model more tools, such as those of your issue tracker.',
  onlyLocal: 'Servers are added and changed at the computer itself.',
  ownSettings: (engine: string) => `${engine} takes its servers from its own settings.`,
  forAllSessions: 'A change is saved in config.json, and holds for every session.',
  useServer: (name: string) => `Use ${name}`,
  reconnect: 'Reconnect',
  signIn: 'Sign in',
  openSignIn: 'Open the sign-in page',
  addServer: 'Add a server',
  editServer: (name: string) => `Edit ${name}`,
  removeServer: (name: string) => `Remove ${name}?`,
  removeServerText: 'Its settings leave config.json, and every session loses its tools.',
  replacesServer: 'Its saved settings may hold keys, so they are not shown. Saving replaces all of them.',
  serverName: 'Name',
  serverNameHint: 'Letters, digits, _ and -',
  nameTaken: 'There is a server with this name already.',
  transport: 'How it is reached',
  transports: { stdio: 'A program', http: 'An address' },
  commandLine: 'Command',
  commandLineHint: 'It runs in the session’s folder, with your rights and outside the sandbox.',
  openQuote: 'The command has a quote that is not closed.',
  environment: 'Environment',
  url: 'URL',
  headers: 'Headers',
  oneALine: (example: string) => `Optional. One a line, as ${example}`,
  badLine: (field: string, line: number) => `${field}: line ${line} needs a name and a value.`,
  timeout: 'Timeout in seconds',

  // The terminal interface
  stopTurnTitle: 'Stop the running turn?',
  stopTasksTitle: 'End the background tasks?',
  stopText: 'The engine has to stop, with all that it runs, before its terminal can take over. The conversation stays.',
  stopAndMove: 'Stop and move',
  inTerminal: (engine: string) => `In ${engine}’s terminal`,
  backToChat: 'Back to the chat',
  backToChatHint: 'Ends the terminal, and whatever runs in it',
  terminalFailed: (code: string) => `The program ended with code ${code}.`,
  terminalLost: 'The connection dropped, so the terminal has ended.',
  elsewhereInTerminal: 'This conversation is in a terminal',
  elsewhereInTerminalText: 'Another window has it. It comes back here, with what was said there, when that one quits.',
};
