import { toBase64 } from '../../lib/bytes';
import type { Connection } from '../../link/connection.svelte';
import { Offline, Refused } from '../../link/errors';
import type { Uploaded, UploadPart } from '../../protocol';

/** Small enough that a slow link answers one before it is taken for dead. */
const CHUNK_BYTES = 128 * 1024;
/** Models refuse larger images. */
const LARGEST_PHOTO_BYTES = 3_500_000;
const PHOTO_EDGE = 2400;

/** Sends a file, going on across lost connections. */
export async function upload(
  connection: Connection,
  file: File,
  signal: AbortSignal,
  onprogress: (share: number) => void,
): Promise<Uploaded> {
  let id: string | undefined;
  let offset = 0;
  let resent = false;
  for (;;) {
    await connection.whenOnline();
    const end = Math.min(offset + CHUNK_BYTES, file.size);
    const data = toBase64(new Uint8Array(await file.slice(offset, end).arrayBuffer()));
    const last = end === file.size;
    signal.throwIfAborted();
    try {
      const place = id ? { upload: id, offset } : { name: file.name };
      const reply: UploadPart = await connection.call('upload', { ...place, data, last });
      if (last) return reply as Uploaded;
      [id, offset, resent] = [reply.upload, end, false];
    } catch (error) {
      const code = resent && error instanceof Refused ? error.code : undefined;
      // A conflict means that the chunk had arrived and only its reply was lost; a restarted daemon knows no upload.
      if (code === 'conflict' && !last) offset = end;
      else if (code === 'not_found') [id, offset] = [undefined, 0];
      else if (!(error instanceof Offline)) throw error;
      resent = error instanceof Offline;
    }
    onprogress(offset / (file.size || 1));
  }
}

/** A photo that a model would refuse, as a smaller JPEG. Any other file stays as it is. */
export async function fitPhoto(file: File): Promise<File> {
  const oversized = /^image\/(jpeg|png|webp)$/.test(file.type) && file.size > LARGEST_PHOTO_BYTES;
  if (!oversized && !/^image\/hei[cf]$/.test(file.type)) return file;
  try {
    const photo = await createImageBitmap(file);
    const scale = Math.min(1, PHOTO_EDGE / Math.max(photo.width, photo.height));
    const canvas = new OffscreenCanvas(Math.ceil(photo.width * scale), Math.ceil(photo.height * scale));
    canvas.getContext('2d')?.drawImage(photo, 0, 0, canvas.width, canvas.height);
    const jpeg = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 });
    return new File([jpeg], `${file.name.replace(/\.\w+$/, '')}.jpg`, { type: jpeg.type });
  } catch {
    return file;
  }
}
