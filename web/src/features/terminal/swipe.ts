import type { Terminal } from '@xterm/xterm';

/** Scrolls a terminal under a finger, which xterm.js leaves undone, until the returned function is called. */
export function scrollBySwipe(xterm: Terminal, element: HTMLElement): () => void {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  let lastY = 0;

  function move({ pointerType, clientX, clientY }: PointerEvent) {
    if (pointerType !== 'touch') return;
    const rowHeight = element.clientHeight / xterm.rows;
    const lines = Math.trunc((lastY - clientY) / rowHeight);
    lastY -= lines * rowHeight;
    if (xterm.buffer.active.type === 'normal' && xterm.modes.mouseTrackingMode === 'none') {
      return xterm.scrollLines(lines);
    }
    // A program that fills the screen does its own scrolling, and hears of a wheel.
    const notch = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let left = Math.abs(lines); left > 0; left--) xterm.element?.dispatchEvent(new WheelEvent('wheel', notch));
  }

  element.style.touchAction = 'pinch-zoom';
  element.addEventListener('pointerdown', ({ clientY }) => (lastY = clientY), options);
  element.addEventListener('pointermove', move, options);
  return () => listening.abort();
}
