/** One attempt to reach a daemon, and the stream of text frames that it becomes. */
export interface Channel {
  send(frame: string): void;
  /** Ends it. Its listener hears nothing more. */
  close(): void;
}

/** Why a channel ended, where that is known. */
export type Trouble = 'away' | 'replaced' | 'hungUp' | 'limited' | 'rejected' | 'garbled' | 'unloaded';

/** What a channel reports. */
interface ChannelListener {
  frame(text: string): void;
  /** Part of a frame has come, so a slow link is not a dead one. */
  progress(): void;
  closed(cause: 'revoked' | 'lost', trouble?: Trouble): void;
}

/** A way to reach one daemon. Everything above this seam is the same for every way. */
export interface Transport {
  open(listener: ChannelListener): Channel;
  /** How many milliseconds it needs before the next automatic attempt. */
  leastPause?(): number;
  /** Whether the daemon says that it no longer knows this client. False when that can't be found out. */
  isRevoked(): Promise<boolean>;
}
