import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

/** Tells the service worker which files make up this build. A new list also makes browsers update it. */
const precache = {
  name: 'precache',
  // After Vite has dropped the chunks that it leaves empty: one missing file would fail the worker's install.
  enforce: 'post',
  generateBundle(_options, bundle) {
    const assets = Object.keys(bundle).filter((name) => name.startsWith('assets/'));
    bundle['sw.js'].code = `const ASSETS=${JSON.stringify(assets.sort())};${bundle['sw.js'].code}`;
  },
};

/** A conversation's screen shares parts with many lazy ones. Left alone, each such part would be a request of its own. */
const groups = [
  { name: 'home', test: /src\/main\.ts$/, priority: 1 },
  { name: 'conversation', test: /conversation\/SessionScreen\.svelte$/ },
];

export default defineConfig({
  base: './',
  plugins: [svelte(), precache],
  build: {
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      input: { page: 'index.html', sw: 'src/worker/sw.ts' },
      output: {
        entryFileNames: ({ name }) => (name === 'sw' ? 'sw.js' : 'assets/[name]-[hash].js'),
        codeSplitting: { groups },
      },
    },
  },
});
