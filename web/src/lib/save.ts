const KEPT_MS = 60_000;

/** Hands the user a file. It has no type of its own, since a blob that a browser opens would run as the page. */
export function saveFile(name: string, parts: BlobPart[]) {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
