// Reads what is typed into a server's form.

/** The words of a command line, with quotes and backslashes as a shell reads them; none if a quote stays open. */
export function splitWords(line: string): string[] | undefined {
  const word = /(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|[^\s'"\\])+/g;
  if (line.replace(word, '').trim()) return undefined;
  const unquote = (_: string, single?: string, double?: string, escaped?: string) =>
    single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? '';
  return (line.match(word) ?? []).map((it) => it.replace(/'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\([^])/g, unquote));
}

/** Lines of a name and a value, or the number of the first line that is not one. */
export function readPairs(text: string, separator: '=' | ':'): Record<string, string> | number {
  const pairs: [string, string][] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (!line.trim()) continue;
    const at = line.indexOf(separator);
    const name = line.slice(0, Math.max(at, 0)).trim();
    if (!/^\S+$/.test(name)) return index + 1;
    pairs.push([name, line.slice(at + 1).trim()]);
  }
  return Object.fromEntries(pairs);
}
