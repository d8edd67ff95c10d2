import { t } from '../../i18n/index.svelte';
import { causeOf } from '../../lib/format';
import { baseName } from '../../lib/paths';
import { keep, recall } from '../../lib/storage';
import type { Connection } from '../../link/connection.svelte';
import { toast } from '../../ui/toasts.svelte';
import { fitPhoto, upload } from './upload';

const LARGEST_FILE_BYTES = 100 * 2 ** 20;

/** A file of a draft. It has a `path` once it is on the computer. */
export interface Attachment {
  name: string;
  path?: string;
  image?: boolean;
  progress?: number;
}

/** A message that is being written. Its text and finished uploads survive a reload. */
export class Draft {
  attachments = $state<Attachment[]>([]);
  #text = $state('');
  #uploads = new Map<Attachment, AbortController>();
  #connection: Connection;
  #key: string;

  constructor(connection: Connection, key: string) {
    this.#connection = connection;
    this.#key = key;
    const stored = recall<{ text?: string; attachments?: Attachment[] }>(key);
    this.#text = stored?.text ?? '';
    this.attachments = stored?.attachments ?? [];
  }

  get text() {
    return this.#text;
  }

  set text(text: string) {
    this.#text = text;
    this.#save();
  }

  get isEmpty() {
    return !this.#text.trim() && !this.attachments.length;
  }

  get isUploading() {
    return this.attachments.some(({ path }) => !path);
  }

  /** Images go by their paths; other files are named in the text. */
  get message() {
    const paths = (images: boolean) =>
      this.attachments.flatMap(({ path, image }) => (path && image === images ? path : []));
    return { content: [this.#text.trim(), paths(false).join('\n')].filter(Boolean).join('\n\n'), images: paths(true) };
  }

  async attach(file: File) {
    if (file.size > LARGEST_FILE_BYTES) return toast(t.fileTooLarge(file.name));
    const attachment = $state<Attachment>({ name: file.name, progress: 0 });
    const stop = new AbortController();
    this.attachments.push(attachment);
    this.#uploads.set(attachment, stop);
    try {
      const onprogress = (share: number) => (attachment.progress = share);
      const { path, image } = await upload(this.#connection, await fitPhoto(file), stop.signal, onprogress);
      Object.assign(attachment, { path, image });
      this.#uploads.delete(attachment);
      this.#save();
    } catch (error) {
      if (!stop.signal.aborted) toast(`${file.name}: ${causeOf(error)}`);
      this.detach(attachment);
    }
  }

  detach(attachment: Attachment) {
    this.#uploads.get(attachment)?.abort();
    this.#uploads.delete(attachment);
    this.attachments = this.attachments.filter((other) => other !== attachment);
    this.#save();
  }

  /** Takes back a message, in front of whatever is being written. */
  restore(content: string, images: string[]) {
    this.attachments.push(...images.map((path) => ({ name: baseName(path), path, image: true })));
    this.text = [content, this.#text].filter(Boolean).join('\n\n');
  }

  clear() {
    for (const attachment of this.attachments) this.detach(attachment);
    this.text = '';
  }

  #save() {
    const attachments = this.attachments.filter(({ path }) => path);
    keep(this.#key, this.#text || attachments.length ? { text: this.#text, attachments } : undefined);
  }
}

/** Each session's draft. Uploads go on while another screen is shown. */
export class Drafts {
  #drafts = new Map<string, Draft>();
  #connection: Connection;
  #prefix: string;

  constructor(connection: Connection, prefix: string) {
    this.#connection = connection;
    this.#prefix = prefix;
  }

  /** The empty id is the first message of a new session. */
  of(session: string): Draft {
    const draft = this.#drafts.get(session) ?? new Draft(this.#connection, this.#prefix + session);
    this.#drafts.set(session, draft);
    return draft;
  }
}
