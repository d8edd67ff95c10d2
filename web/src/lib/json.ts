/** The fields of a JSON object whose shape only its writer knows. */
export type Fields = Record<string, unknown>;

/** The object that a text holds, if it holds one. */
export function parseFields(text: string): Fields | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(text) as Fields;
  } catch {
    return undefined;
  }
}

/** The first of some fields that is a text and not empty. */
export function textField(fields: Fields | undefined, ...names: string[]): string {
  const values = names.map((name) => fields?.[name]);
  return values.find((value): value is string => typeof value === 'string' && value !== '') ?? '';
}
