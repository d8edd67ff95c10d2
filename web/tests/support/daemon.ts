// The real binary, with a temporary home, an emptied environment and a scripted model.

import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, inject } from 'vitest';
import type { ApprovalMode, Ops } from '../../src/protocol';
import { Model } from './model';
import { FaultProxy } from './proxy';

const KEY = 'sk-scripted-0123456789';
const TESTS = resolve(import.meta.dirname, '../../../tests');

/** One of the programs that the tests pin. */
export function pinned(name: 'claude' | 'codex' | 'mcp-server-everything') {
  const program = join(TESTS, 'engines/node_modules/.bin', name);
  if (!existsSync(program)) throw new Error(`${program} is missing: scripts/test installs it`);
  return program;
}

export class Daemon {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'jucode-')));
  /** A folder for sessions to work in. */
  readonly project = join(this.home, 'code/shop');
  readonly model = new Model();
  /** Browsers come through this, so the address outlasts a restart. */
  readonly proxy = new FaultProxy(() => this.#port);
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: '/usr/bin:/bin',
    SHELL: '/bin/sh',
    SCRIPTED_KEY: KEY,
    // Engines are also looked for where they are usually installed.
    CLAUDE_BIN: join(this.home, 'bin/claude'),
    CODEX_BIN: join(this.home, 'bin/codex'),
  };
  /** All that it has written to stderr. */
  log = '';
  /** The relay of its next start. */
  relay?: string;
  #config = {};
  #process?: ChildProcess;
  #port = 0;

  /** One that is set up, and not started yet. */
  static async create() {
    const daemon = new Daemon();
    await Promise.all([daemon.model.start(), daemon.proxy.start()]);
    mkdirSync(daemon.project, { recursive: true });
    daemon.configure({
      provider: 'scripted',
      protocol: 'anthropic',
      base_url: `${daemon.model.url}/v1`,
      api_key_env: 'SCRIPTED_KEY',
      model: 'scripted',
      sandbox: 'full-access',
      approval_mode: 'manual',
      retry_attempts: 1,
    });
    return daemon;
  }

  /** Sets these keys of config.json, and keeps the others. */
  configure(settings: object) {
    this.write('../../.jucode/config.json', JSON.stringify(Object.assign(this.#config, settings)));
  }

  /** From its next start on, it finds the real Claude Code, which talks to the scripted model. */
  findClaudeCode() {
    const temporary = mkdtempSync(join(this.home, '.tmp-'));
    Object.assign(this.env, {
      PATH: `${dirname(process.execPath)}:${this.env.PATH}`,
      CLAUDE_BIN: pinned('claude'),
      ANTHROPIC_BASE_URL: this.model.url,
      ANTHROPIC_API_KEY: KEY,
      TMPDIR: temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
      CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
    });
  }

  /** The same for the real Codex, configured as in the Rust tests: nothing dials out. */
  findCodex() {
    const config = this.read(join(TESTS, 'src/engines/codex/config.toml'));
    this.write('../../.codex/config.toml', config.replace('BASE_URL', `${this.model.url}/v1`));
    Object.assign(this.env, { PATH: `${dirname(process.execPath)}:${this.env.PATH}`, CODEX_BIN: pinned('codex') });
  }

  async start() {
    const relay = this.relay ? ['--relay', this.relay] : ['--no-relay'];
    const flags = ['--listen', '127.0.0.1:0', ...relay, '--web', inject('page')];
    const child = (this.#process = spawn(inject('binary'), ['daemon', ...flags], { env: this.env, cwd: this.home }));
    child.stderr.on('data', (bytes) => (this.log += bytes));
    const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'close')]);
    this.#port = Number(/^Listening on ws:.*:(\d+)$/.exec(line)?.[1]);
    if (!this.#port) throw new Error(`the daemon did not start:\n${this.log}`);
  }

  /** SIGKILL is a crash. */
  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM') {
    const child = this.#process;
    if (child?.kill(signal)) await once(child, 'exit');
  }

  async dispose() {
    await this.stop();
    this.proxy.stop();
    this.model.stop();
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }

  get token() {
    return this.read('../../.jucode/daemon/token').trim();
  }

  /** Runs `jucode`, and gives what it printed. */
  async cli(...words: string[]) {
    return (await promisify(execFile)(inject('binary'), words, { env: this.env })).stdout.trim();
  }

  /** Sends one op as a local client that watches nothing. */
  async call<N extends keyof Ops>(op: N, request: Ops[N]['request']): Promise<Ops[N]['reply']> {
    const socket = new WebSocket(`ws://127.0.0.1:${this.#port}/?token=${this.token}&events=watched`);
    return new Promise<Ops[N]['reply']>((resolve, reject) => {
      socket.onopen = () => socket.send(JSON.stringify({ ...request, op, id: 1 }));
      socket.onerror = () => reject(new Error(`${op}: no connection`));
      socket.onmessage = ({ data }) => {
        const frame = JSON.parse(data);
        if (frame.id === 1) return frame.type === 'error' ? reject(new Error(frame.message)) : resolve(frame);
      };
    }).finally(() => socket.close());
  }

  /** A new session in the project, or where `cwd` says. */
  async session(approval_mode: ApprovalMode = 'manual', more: Ops['session_create']['request'] = {}) {
    return (await this.call('session_create', { cwd: this.project, options: { approval_mode }, ...more })).session;
  }

  /** Sends a message, and waits until its turn is over. */
  async turn(session: string, content: string) {
    const dedupe_key = crypto.randomUUID();
    await this.call('user_message', { session, content, dedupe_key });
    const state = async () => (await this.call('admission_get', { session, dedupe_key })).state;
    await expect.poll(state).not.toMatch(/queued|running/);
  }

  /** Paths are relative to the project. */
  write(path: string, content: string | Buffer) {
    mkdirSync(dirname(resolve(this.project, path)), { recursive: true });
    writeFileSync(resolve(this.project, path), content);
  }

  read(path: string) {
    return readFileSync(resolve(this.project, path), 'utf8');
  }

  has(path: string) {
    return existsSync(resolve(this.project, path));
  }

  /** Makes the project a repository, with these files committed. */
  commit(files: Record<string, string>) {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    const git = (...words: string[]) =>
      execFileSync('git', [...author, ...words], { cwd: this.project, env: this.env });
    git('init', '--quiet', '--initial-branch', 'main');
    git('add', '.');
    git('commit', '--quiet', '--message', 'Start');
  }
}
