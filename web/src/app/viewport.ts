/** Sizes the app to what is visible. iOS lays its keyboard over the page instead of resizing it. */
export function followViewport() {
  const viewport = window.visualViewport;
  if (!viewport) return;
  const fit = () => {
    if (viewport.scale > 1.01) return;
    const { style } = document.documentElement;
    style.setProperty('--view-height', `${viewport.height}px`);
    style.setProperty('--view-top', `${viewport.offsetTop}px`);
    document.documentElement.classList.toggle('keyboard', viewport.height < innerHeight - 100);
  };
  viewport.addEventListener('resize', fit);
  viewport.addEventListener('scroll', fit);
  fit();
}
