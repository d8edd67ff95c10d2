import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vitest/config';

const inBrowser = (name, include, testTimeout) => ({
  test: {
    name,
    include: [include],
    globalSetup: 'tests/support/build.ts',
    fileParallelism: false,
    // Node 20 has a WebSocket client only with this flag.
    execArgv: ['--experimental-websocket', '--no-warnings'],
    testTimeout,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
});

export default defineConfig({
  test: {
    projects: [
      { plugins: [svelte()], test: { name: 'unit', include: ['tests/unit/*.test.ts'], testTimeout: 60_000 } },
      inBrowser('browser', 'tests/browser/*.test.ts', 120_000),
      inBrowser('bench', 'tests/bench.ts', 600_000),
      inBrowser('screenshots', 'tests/screenshots/*.shots.ts', 300_000),
    ],
  },
});
