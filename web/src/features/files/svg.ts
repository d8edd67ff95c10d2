import DOMPurify from 'dompurify';
import { toBase64 } from '../../lib/bytes';

/** An SVG without its scripts, for an `img`, where it can load nothing. It stays harmless in a tab of its own. */
export function svgImage(source: string): string | undefined {
  const clean = DOMPurify.sanitize(source, {
    USE_PROFILES: { svg: true, svgFilters: true },
    RETURN_DOM_FRAGMENT: true,
  });
  const svg = clean?.querySelector('svg');
  if (!svg) return undefined;
  return `data:image/svg+xml;base64,${toBase64(new TextEncoder().encode(new XMLSerializer().serializeToString(svg)))}`;
}
