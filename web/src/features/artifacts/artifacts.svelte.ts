import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import type { ArtifactVersion, Comment, Delivery, ServerFrame } from '../../protocol';

/** A list with this item in the place of its namesake, or else at its end. */
function put<T>(list: T[], key: keyof T, item: T): T[] {
  const index = list.findIndex((other) => other[key] === item[key]);
  return index < 0 ? [...list, item] : list.with(index, item);
}

/** The files that a session's cells wrote, with their comments and deliveries. Each list has its oldest first. */
export class Artifacts {
  versions = $state.raw<ArtifactVersion[]>([]);
  comments = $state.raw<Comment[]>([]);
  deliveries = $state.raw<Delivery[]>([]);
  loaded = $state(false);
  error = $state<string>();
  #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get(id?: string) {
    return this.versions.find(({ version }) => version === id);
  }

  removeComment(session: string, comment: string) {
    return this.#connection.call('comment_remove', { session, comment });
  }

  /** Takes a frame of its session. No snapshot has the artifacts, so each watch asks for them. */
  hear(frame: ServerFrame) {
    if (frame.type === 'watching' && frame.watching) {
      this.#connection
        .call('artifact_list', { session: frame.session })
        .catch((error) => error instanceof Refused && (this.error = causeOf(error)));
    } else if (frame.type === 'artifacts') {
      const { versions, comments, deliveries } = frame;
      Object.assign(this, { versions, comments, deliveries, loaded: true });
    } else if (frame.type === 'artifact_saved') {
      this.versions = put(this.versions, 'version', frame);
    } else if (frame.type === 'comment') {
      this.comments = put(this.comments, 'comment', frame);
    } else if (frame.type === 'comment_removed') {
      this.comments = this.comments.filter(({ comment }) => comment !== frame.comment);
    } else if (frame.type === 'delivered') {
      this.deliveries = put(this.deliveries, 'delivery_id', frame);
    }
  }
}
