// A Noise message is small, so a frame travels as pieces: a flag byte, then some of its bytes.

export const PIECE_BYTES = 65_000;
/** Well over the largest reply, a 16 MiB image in base64. A longer frame ends the stream. */
const FRAME_BYTES = 64 << 20;
const MORE = 1;
const LAST = 0;
const RECEIPT = 2;

/** The pieces of a frame. */
export function* cut(frame: string): Generator<Uint8Array> {
  const bytes = new TextEncoder().encode(frame);
  let start = 0;
  do {
    const part = bytes.subarray(start, (start += PIECE_BYTES));
    const piece = new Uint8Array(1 + part.length);
    piece[0] = start < bytes.length ? MORE : LAST;
    piece.set(part, 1);
    yield piece;
  } while (start < bytes.length);
}

/** Tells the daemon that so many more bytes of its messages have come. */
export function receipt(bytes: number): Uint8Array {
  const piece = Uint8Array.of(RECEIPT, 0, 0, 0, 0);
  new DataView(piece.buffer).setUint32(1, bytes);
  return piece;
}

/** Puts frames together again. */
export class Joiner {
  #decoder = new TextDecoder();
  #text = '';
  #bytes = 0;
  #limit: number;

  constructor(limit = FRAME_BYTES) {
    this.#limit = limit;
  }

  /** Gives the frame if this was its last piece. Throws on what is no piece, or past the limit. */
  add(piece: Uint8Array): string | undefined {
    const [flag] = piece;
    if (flag !== MORE && flag !== LAST) throw new Error('a piece has no flag');
    if ((this.#bytes += piece.length - 1) > this.#limit) throw new Error('a frame is too long');
    this.#text += this.#decoder.decode(piece.subarray(1), { stream: flag === MORE });
    if (flag === MORE) return undefined;
    const frame = this.#text;
    [this.#text, this.#bytes] = ['', 0];
    return frame;
  }
}
