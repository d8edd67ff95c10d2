/** One attempt to reach a daemon, and the stream of text frames that it becomes. */
export interface Channel {
  send(frame: string): void;
  /** Ends it. Its listener hears nothing more. */
  close(): void;
}

/** What a channel reports. */
export interface ChannelListener {
  frame(text: string): void;
  closed(cause: 'revoked' | 'lost'): void;
}

/** A way to reach one daemon. Everything above this seam is the same for every way. */
export interface Transport {
  open(listener: ChannelListener): Channel;
  /** Whether the daemon says that it no longer knows this client. False when that can't be found out. */
  isRevoked(): Promise<boolean>;
}
