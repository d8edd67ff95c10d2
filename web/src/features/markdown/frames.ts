const waiting: (() => void)[] = [];
let frame = 0;

function runOne() {
  waiting.pop()?.();
  frame = waiting.length && requestAnimationFrame(runOne);
}

/** Runs `work` in a frame of its own, the latest first, unless the returned function is called before. */
export function inOwnFrame(work: () => void): () => void {
  waiting.push(work);
  frame ||= requestAnimationFrame(runOne);
  return () => waiting.includes(work) && waiting.splice(waiting.indexOf(work), 1);
}
