import DOMPurify from 'dompurify';
import { toBase64 } from '../../lib/bytes';

/** An SVG without its scripts, for an `img`, where it can load nothing. It stays harmless in a tab of its own. */
export function svgImage(source: string): string | undefined {
  const clean = DOMPurify.sanitize(source, {
    USE_PROFILES: { svg: true, svgFilters: true },
    // Plots draw their letters and markers with it.
    ADD_TAGS: ['use'],
    RETURN_DOM_FRAGMENT: true,
  });
  const svg = clean?.querySelector('svg');
  if (!svg) return undefined;
  for (const use of svg.querySelectorAll('use')) {
    const targets = [...use.attributes].filter(({ name }) => name.endsWith('href'));
    if (targets.some(({ value }) => !value.startsWith('#'))) use.remove();
  }
  return `data:image/svg+xml;base64,${toBase64(new TextEncoder().encode(new XMLSerializer().serializeToString(svg)))}`;
}
