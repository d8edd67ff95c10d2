<!--
  @component An HTML file with its own styles, in a frame that has no origin and may do nothing. It is sanitised too,
  so that a link in it leads nowhere, and its own policy lets it fetch nothing, not even from the daemon.
-->
<script lang="ts">
  import DOMPurify from 'dompurify';
  import { tn } from '../../i18n/notebook';

  const POLICY = `default-src 'none'; style-src 'unsafe-inline'; img-src data:`;
  const { source, title }: { source: string; title: string } = $props();

  const srcdoc = $derived.by(() => {
    const root = DOMPurify.sanitize(source, {
      WHOLE_DOCUMENT: true,
      RETURN_DOM: true,
      FORBID_TAGS: ['form'],
    }) as Element;
    for (const link of root.querySelectorAll('a, area')) link.removeAttribute('href');
    for (const image of root.querySelectorAll('[src]:not([src^="data:"])')) image.removeAttribute('src');
    return `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">${root.outerHTML}`;
  });
</script>

<iframe class="card" sandbox="" {title} {srcdoc}></iframe>
<p class="note aside">{tn.pageWithoutScripts}</p>

<style>
  iframe {
    width: 100%;
    height: calc(var(--view-height) * 0.5);
    background: #ffffff;
    color-scheme: light;
  }
</style>
