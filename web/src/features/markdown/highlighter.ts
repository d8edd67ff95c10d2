import type { LanguageFn } from 'highlight.js';
import hljs from 'highlight.js/lib/core';

/** Each grammar by its names in a code fence and its file extensions, its own name first. */
const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  'bash sh zsh shell console': () => import('highlight.js/lib/languages/bash'),
  'c h': () => import('highlight.js/lib/languages/c'),
  'cpp c++ cc hpp': () => import('highlight.js/lib/languages/cpp'),
  'csharp cs': () => import('highlight.js/lib/languages/csharp'),
  'css scss': () => import('highlight.js/lib/languages/css'),
  'diff patch': () => import('highlight.js/lib/languages/diff'),
  dockerfile: () => import('highlight.js/lib/languages/dockerfile'),
  'go golang': () => import('highlight.js/lib/languages/go'),
  'ini toml': () => import('highlight.js/lib/languages/ini'),
  java: () => import('highlight.js/lib/languages/java'),
  'json jsonc jsonl': () => import('highlight.js/lib/languages/json'),
  'kotlin kt': () => import('highlight.js/lib/languages/kotlin'),
  'markdown md': () => import('highlight.js/lib/languages/markdown'),
  php: () => import('highlight.js/lib/languages/php'),
  'python py': () => import('highlight.js/lib/languages/python'),
  r: () => import('highlight.js/lib/languages/r'),
  'ruby rb': () => import('highlight.js/lib/languages/ruby'),
  'rust rs': () => import('highlight.js/lib/languages/rust'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  'typescript ts tsx javascript js jsx mjs cjs': () => import('highlight.js/lib/languages/typescript'),
  'xml html svg svelte vue': () => import('highlight.js/lib/languages/xml'),
  'yaml yml': () => import('highlight.js/lib/languages/yaml'),
};

const ESCAPED: Partial<Record<string, string>> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&#x27;': "'",
};

let queue: Promise<unknown> = Promise.resolve();

/** Resolves in a task of its own, so that many blocks never add up to one long task. */
const ownTask = (signal: AbortSignal) =>
  (queue = queue.then(() => signal.aborted || new Promise((resolve) => setTimeout(resolve))));

/** Code as text and `span`s, if its language is known and it is still wanted when its turn comes. */
export async function highlight(
  code: string,
  hint: string,
  signal: AbortSignal,
): Promise<DocumentFragment | undefined> {
  const found = Object.entries(GRAMMARS).find(([names]) => names.split(' ').includes(hint.toLowerCase()));
  if (!found) return undefined;
  const [names, load] = found;
  const language = names.replace(/ .*/, '');
  if (!hljs.getLanguage(language)) hljs.registerLanguage(language, (await load()).default);
  await ownTask(signal);
  return signal.aborted ? undefined : nodesOf(hljs.highlight(code, { language, ignoreIllegals: true }).value);
}

/** The highlighter's markup as nodes. It never meets an HTML parser, so only `span`s and text can come of it. */
function nodesOf(markup: string): DocumentFragment {
  const root = new DocumentFragment();
  let parent: ParentNode = root;
  for (const [piece, className] of markup.matchAll(/<span class="([^"]*)">|<\/span>|[^<]+/g)) {
    if (className !== undefined)
      parent = parent.appendChild(Object.assign(document.createElement('span'), { className }));
    else if (piece === '</span>') parent = parent.parentNode ?? root;
    else parent.append(piece.replace(/&[#\w]+;/g, (entity) => ESCAPED[entity] ?? entity));
  }
  return root;
}
