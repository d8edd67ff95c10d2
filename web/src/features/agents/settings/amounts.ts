/** The number in a text such as `2.50`, `$3`, `500k` or `1,000,000`. A comma that could be a decimal one is refused. */
export function readAmount(text: string): number | undefined {
  const [, digits, unit = ''] = /^\$?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?) ?([km万]?)$/i.exec(text.trim()) ?? [];
  if (!digits) return undefined;
  const exponent = { k: 3, m: 6, 万: 4 }[unit.toLowerCase()] ?? 0;
  return Number(`${digits.replaceAll(',', '')}e${exponent}`);
}
