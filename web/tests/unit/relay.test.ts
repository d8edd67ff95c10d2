import { describe, expect, test, vi } from 'vitest';
import { pauseBeforeDial, takeDial } from '../../src/link/relay/allowance';
import { initiate } from '../../src/link/relay/noise';
import { cut, Joiner, PIECE_BYTES } from '../../src/link/relay/pieces';
import vector from './noise-vector.json';

const bytes = (hex: string) => Uint8Array.from(Buffer.from(hex, 'hex'));

describe('Noise', () => {
  const message = (index: number) => {
    const { payload = '', ciphertext = '' } = vector.messages[index] ?? {};
    return { plain: bytes(payload), sealed: bytes(ciphertext) };
  };
  const start = {
    prologue: bytes(vector.init_prologue),
    secret: bytes(vector.init_static),
    remote: bytes(vector.init_remote_static),
    payload: message(0).plain,
  };
  const handshake = () => initiate({ ...start, ephemeral: bytes(vector.init_ephemeral) });

  test('it writes and reads every message of the published vector', () => {
    const { message: first, finish } = handshake();
    expect(first).toEqual(message(0).sealed);
    const { payload, sending, receiving } = finish(message(1).sealed);
    expect(payload).toEqual(message(1).plain);
    for (const index of [2, 4]) {
      expect(sending.encrypt(message(index).plain)).toEqual(message(index).sealed);
      expect(receiving.decrypt(message(index + 1).sealed)).toEqual(message(index + 1).plain);
    }
  });

  test('an answer that was changed or cut is refused', () => {
    const { sealed } = message(1);
    for (const at of [0, 31, 32, sealed.length - 1]) {
      const changed = sealed.map((byte, index) => (index === at ? byte ^ 1 : byte));
      expect(() => handshake().finish(changed)).toThrow();
      expect(() => handshake().finish(sealed.subarray(0, at))).toThrow();
    }
  });

  test('a message that is repeated or out of order is refused', () => {
    const receiving = () => handshake().finish(message(1).sealed).receiving;
    expect(() => receiving().decrypt(message(5).sealed)).toThrow();
    const cipher = receiving();
    cipher.decrypt(message(3).sealed);
    expect(() => cipher.decrypt(message(3).sealed)).toThrow();
  });

  test('each handshake has its own ephemeral key, and none is made for a key that hides nothing', () => {
    expect(initiate(start).message.subarray(0, 32)).not.toEqual(initiate(start).message.subarray(0, 32));
    expect(() => initiate({ ...start, remote: new Uint8Array(32) })).toThrow();
  });
});

describe('pieces', () => {
  test.for([
    ['nothing', '', [0]],
    ['a full piece', 'a'.repeat(PIECE_BYTES), [0]],
    ['one byte more', 'a'.repeat(PIECE_BYTES + 1), [1, 0]],
    ['characters that are cut in two', '界'.repeat(50_000), [1, 1, 0]],
  ] as const)('a frame of %s arrives whole', ([, frame, flags]) => {
    const [pieces, joiner] = [[...cut(frame)], new Joiner()];
    expect(pieces.map(([flag]) => flag)).toEqual(flags);
    expect(pieces.map((piece) => joiner.add(piece))).toEqual(flags.map((more) => (more ? undefined : frame)));
  });

  test('the limit is for each frame', () => {
    const joiner = new Joiner(2);
    const add = (...piece: number[]) => joiner.add(Uint8Array.from(piece));
    expect([add(1, 97), add(0, 98), add(1, 99, 100)]).toEqual([undefined, 'ab', undefined]);
    expect(() => add(1, 101)).toThrow('too long');
  });

  test('a piece needs its flag', () => {
    for (const piece of [[], [2, 97]]) expect(() => new Joiner().add(Uint8Array.from(piece))).toThrow('no flag');
  });
});

describe('the allowance of dials', () => {
  const stored = new Map<string, string>();
  vi.stubGlobal('localStorage', { getItem: stored.get.bind(stored), setItem: stored.set.bind(stored) });

  test('a minute has only so many, for each relay', () => {
    expect(Array.from({ length: 30 }, () => takeDial('a', 1000)).filter(Boolean)).toHaveLength(18);
    expect([takeDial('a', 60_999), takeDial('b', 1000), takeDial('a', 61_000)]).toEqual([false, true, true]);
  });

  test('a clock that is set back holds nothing up', () => {
    while (takeDial('c', 900_000));
    expect([pauseBeforeDial('c', 1000), takeDial('c', 1000)]).toEqual([0, true]);
  });

  test.for([1, 2, 3])('%i computers that are off never use them up', (computers) => {
    const [relay, due] = [`off ${computers}`, Array<number>(computers).fill(0)];
    for (let now = 0; now < 600_000; now = Math.min(...due)) {
      expect(takeDial(relay, now)).toBe(true);
      const pause = pauseBeforeDial(relay, now);
      expect(pause).toBeLessThan(30_000);
      due[due.indexOf(now)] = now + Math.max(pause, 250);
    }
  });
});
