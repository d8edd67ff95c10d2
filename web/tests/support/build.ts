// Runs once before the tests that need a browser: builds the page, and takes a copy of the binary.

import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    binary: string;
    page: string;
  }
}

export default function build({ provide, config: { root } }: TestProject) {
  const original = resolve(root, process.env.JUCODE ?? '../target/debug/jucode');
  if (!existsSync(original)) throw new Error(`${original} is missing: run "cargo build", or set JUCODE`);
  const folder = mkdtempSync(join(tmpdir(), 'jucode-page-'));
  const [binary, page] = [join(folder, 'jucode'), join(folder, 'page')];
  // Cargo may replace the original while the tests run.
  copyFileSync(original, binary);
  // Vitest's own NODE_ENV would give a development build.
  const env = { ...process.env, NODE_ENV: 'production' };
  execFileSync('npm', ['run', 'build', '--', '--outDir', page], {
    cwd: root,
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  provide('binary', binary);
  provide('page', page);
  return () => rmSync(folder, { recursive: true });
}
