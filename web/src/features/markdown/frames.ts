// Long texts and long conversations are drawn in steps. A frame has room for one step, whoever takes it.

const waiting: (() => void)[] = [];
let frame = 0;
let takenAt = 0;

/** Whether the frame of this time is still free. If so, it is now the caller's. */
export function takeFrame(time: number): boolean {
  if (time === takenAt) return false;
  takenAt = time;
  return true;
}

function runOne(time: number) {
  if (takeFrame(time)) waiting.pop()?.();
  frame = waiting.length && requestAnimationFrame(runOne);
}

/** Runs `work` in a frame of its own, the latest first, unless the returned function is called before. */
export function inOwnFrame(work: () => void): () => void {
  waiting.push(work);
  frame ||= requestAnimationFrame(runOne);
  return () => waiting.includes(work) && waiting.splice(waiting.indexOf(work), 1);
}
