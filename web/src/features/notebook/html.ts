import DOMPurify from 'dompurify';
import { safeLink } from '../../lib/links';

const TAGS = `table caption thead tbody tfoot tr th td p div span br hr h1 h2 h3 h4 h5 h6 ul ol li dl dt dd blockquote
  pre code kbd b strong i em u s small sub sup details summary a img`.split(/\s+/);
const INLINE_PICTURE = /^data:image\/(png|jpeg|gif|webp);base64,/;

/**
 * A kernel's HTML as text, tables and lists in the page's own look. With no script, style, class or id left, it can
 * neither run nor pass for a part of the page. `scripted` says whether it had counted on a script or a frame.
 */
export function inertHtml(source: string): { nodes: DocumentFragment; scripted: boolean } {
  const nodes =
    DOMPurify.sanitize(source, {
      ALLOWED_TAGS: TAGS,
      ALLOWED_ATTR: ['colspan', 'rowspan', 'scope', 'href', 'src', 'alt'],
      ALLOW_DATA_ATTR: false,
      ALLOW_ARIA_ATTR: false,
      RETURN_DOM_FRAGMENT: true,
    }) ?? new DocumentFragment();
  // The nodes still belong to a document that loads nothing.
  for (const image of nodes.querySelectorAll('img')) {
    if (!INLINE_PICTURE.test(image.getAttribute('src') ?? '')) image.replaceWith(image.alt);
  }
  for (const link of nodes.querySelectorAll('a')) {
    const href = safeLink(link.getAttribute('href') ?? '');
    if (href) Object.assign(link, { href, title: href, target: '_blank', rel: 'noopener noreferrer' });
    else link.replaceWith(...link.childNodes);
  }
  return { nodes, scripted: /<(script|iframe)[\s>]/i.test(source) };
}
