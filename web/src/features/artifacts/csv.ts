/** A record of a CSV file, and the line on which it starts. */
export interface CsvRow {
  line: number;
  fields: string[];
}

/** The separator that the first line has most of, outside quotes. */
function separatorOf(text: string): string {
  const head = (text.split('\n', 1)[0] ?? '').replace(/"[^"]*"/g, '');
  return [',', '\t', ';'].reduce((best, next) => (head.split(next).length > head.split(best).length ? next : best));
}

/** The first records of a CSV or TSV text. A quoted field may hold separators, line ends and doubled quotes. */
export function readCsv(text: string, most: number): CsvRow[] {
  const separator = separatorOf(text);
  const field = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${separator}\\n]*?))(${separator}|\\r?\\n|$)`, 'y');
  const rows: CsvRow[] = [];
  let row: CsvRow = { line: 1, fields: [] };
  let line = 1;
  while (rows.length < most && (field.lastIndex < text.length || row.fields.length)) {
    const [whole = '', quoted, bare = '', end] = field.exec(text) ?? [];
    row.fields.push(quoted?.replaceAll('""', '"') ?? bare);
    line += whole.split('\n').length - 1;
    if (end === separator) continue;
    rows.push(row);
    row = { line, fields: [] };
  }
  return rows;
}
