import { t } from '../i18n/index.svelte';
import type { ErrorCode, ErrorFrame } from '../protocol';

/** No reply will come. The op may or may not have reached the daemon. */
export class Offline extends Error {
  constructor() {
    super(t.notConnected);
  }
}

/** The daemon answered with an error. */
export class Refused extends Error {
  readonly code: ErrorCode;

  constructor(frame: ErrorFrame) {
    super(frame.message);
    this.code = frame.code;
  }
}
