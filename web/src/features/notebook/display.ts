// Chooses how an output is shown, among the forms in which a kernel offers it.

import type { CellOutput, Language } from '../../protocol';

const PICTURES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

type Bundle = Partial<Record<string, unknown>>;

/** One form of an output. `plain` stands in for it, or describes it. */
export type Display = { plain: string } & (
  | { kind: 'picture'; src: string; width?: number }
  | { kind: 'svg' | 'html' | 'markdown' | 'json'; source: string }
  | { kind: 'text' }
  | { kind: 'unknown'; types: string }
);

/** nbformat allows a text to be a list of its lines. */
const textOf = (value: unknown) => (Array.isArray(value) ? value.join('') : typeof value === 'string' ? value : '');

/** The richest form that the page can show. */
export function displayOf(data: Bundle, metadata: Bundle, language: Language): Display {
  const plain = textOf(data['text/plain']);
  const picture = PICTURES.find((type) => textOf(data[type]));
  if (picture) {
    const width = Number((metadata[picture] as Bundle | undefined)?.width) || undefined;
    return { kind: 'picture', src: `data:${picture};base64,${textOf(data[picture])}`, width, plain };
  }
  const [svg, html, markdown] = ['image/svg+xml', 'text/html', 'text/markdown'].map((type) => textOf(data[type]));
  if (svg) return { kind: 'svg', source: svg, plain };
  // R offers every value as HTML too, in which a vector is a list that needs R's own styles.
  if (language === 'r' && plain && !html?.includes('<table')) return { kind: 'text', plain };
  if (html) return { kind: 'html', source: html, plain };
  if (markdown) return { kind: 'markdown', source: markdown, plain };
  if ('application/json' in data)
    return { kind: 'json', source: JSON.stringify(data['application/json'], null, 2), plain };
  const latex = textOf(data['text/latex']);
  if (latex && (!plain || plain.startsWith('<IPython.'))) return { kind: 'text', plain: latex };
  const types = Object.keys(data).join(', ');
  return 'text/plain' in data || !types ? { kind: 'text', plain } : { kind: 'unknown', types, plain };
}

/** Whether an output is worth a glance even where the cell is folded: anything but plain text. */
export function isResult(output: CellOutput, language: Language): boolean {
  if (output.output_type === 'stream') return false;
  return output.output_type === 'error' || displayOf(output.data, output.metadata, language).kind !== 'text';
}
