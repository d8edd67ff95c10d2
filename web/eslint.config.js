import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';

export default ts.config(
  { ignores: ['dist'] },
  js.configs.recommended,
  ts.configs.strict,
  svelte.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ['**/*.svelte', '**/*.svelte.ts'], languageOptions: { parserOptions: { parser: ts.parser } } },
  { files: ['src/**'], ignores: ['src/i18n/**'], rules: { 'max-lines': ['error', 300] } },
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      // It also flags the many maps, dates and URLs that no view reads.
      'svelte/prefer-svelte-reactivity': 'off',
    },
  },
);
