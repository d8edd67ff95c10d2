// Pictures of every screen, at both sizes, in `screenshots/`. Some also go to `docs/images/`.

import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { ScheduleChange } from '../src/protocol';
import { act, hire } from './support/agents';
import { pinned, type Daemon } from './support/daemon';
import { Gateway } from './support/gateway';
import { bash, call, gate, think } from './support/model';
import { NotebookTab, python, SALES } from './support/notebook';
import { addProjects, scriptDispatch, seedLedger } from './support/planning';
import { seedOldConversation } from './support/seed';
import type { Tab } from './support/tab';
import { everywhere, SCREENSHOTS, type World } from './support/world';

const FOR_THE_DOCS: Partial<Record<string, string>> = {
  'desk-changes-light': 'desk.png',
  'phone-approval-dark': 'phone.png',
  'desk-requirements-light': 'requirements.png',
  'desk-usage-light': 'usage.png',
  'desk-agent-light': 'agent.png',
  'desk-engine-plan-light': 'plan.png',
  'desk-notebook-light': 'notebook.png',
};

const CART = `import { taxFor } from './tax';

export function total(items: Item[], region: string) {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return round(net) + round(taxFor(net, region));
}
`;
const FIX = {
  oldText: 'item.price, 0);\n  return round(net) + round(taxFor(net, region));',
  newText: 'item.cents, 0);\n  return Math.round(net + taxFor(net, region));',
};
const TEST = `import { expect, test } from 'vitest';
import { total } from './cart';

const pens = Array(3).fill({ name: 'Pen', cents: 299.5 });

test('rounds once, after the tax', () => {
  expect(total(pens, 'DE')).toBe(1069);
});

test('an empty cart costs nothing', () => {
  expect(total([], 'DE')).toBe(0);
});
`;
const ANSWER = `The total was **rounded twice**, so some carts lost a cent.

- Amounts now stay in cents until they are shown.
- \`total()\` rounds once, after the tax.

\`\`\`ts
total(pens, 'DE'); // 1069, was 1068
\`\`\``;

const UNDERSTANDING = `**Goal.** A guest can pay with only an email address.

**Scope.** The checkout form and the order's owner. Accounts stay as they are.

**Open question.** Should a later sign-up claim earlier orders? I assume so.`;

/** Takes a screen in both themes. */
async function snap({ size }: World, { page }: Tab, name: string) {
  await page.mouse.move(0, 0);
  await expect.poll(() => page.getByRole('img', { name: /^(Loading|.*加载.*)$/ }).count()).toBe(0);
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    const shot = `${size}-${name}-${colorScheme}`;
    const [path, inDocs] = [join(SCREENSHOTS, `${shot}.png`), FOR_THE_DOCS[shot]];
    await page.screenshot({ path });
    if (inDocs) copyFileSync(path, join(SCREENSHOTS, '../../docs/images', inDocs));
  }
}

/** A daemon and a tab, with the means to take a screen, or the sheet that some controls open. */
async function studio(world: World, prepare: (daemon: Daemon) => void) {
  const { size } = world;
  const [daemon, tab] = await Promise.all([
    world.daemon(prepare),
    world.tab({ deviceScaleFactor: size === 'phone' ? 1.5 : 1 }),
  ]);
  const shoot = (name: string) => snap(world, tab, name);
  const sheet = async (name: string, ...controls: (string | RegExp)[]) => {
    await tab.press(...controls);
    await shoot(name);
    await tab.control('Close', tab.sheet).click();
  };
  return { daemon, tab, shoot, sheet };
}

function furnish(daemon: Daemon) {
  daemon.commit({ 'src/cart.ts': CART, 'src/tax.ts': 'export {};\n', 'README.md': '# Shop\n', 'package.json': '{}\n' });
  daemon.write('../blog/index.md', '# Blog\n');
  daemon.configure({ model: 'claude-sonnet-5-5', models: [{ name: 'claude-sonnet-5-5' }, { name: 'claude-opus-5' }] });
}

/** Gives the home screen something of every kind, and returns the session that fixed the cart. */
async function work(daemon: Daemon) {
  const [{ model }, blog] = [daemon, { cwd: join(daemon.project, '../blog') }];
  for (const path of [daemon.project, blog.cwd]) await daemon.call('project_add', { path });
  await daemon.turn(await daemon.session('manual', blog), 'Add an RSS feed');
  await daemon.turn(await daemon.session(), 'Explain the checkout flow');
  model.script([bash('npm install sharp')]);
  await daemon.turn(await daemon.session('manual', blog), 'Make the images smaller');
  model.script([gate()]);
  await daemon.call('user_message', { session: await daemon.session(), content: 'Move the tests to Vitest' });
  await expect.poll(() => model.requests).toHaveLength(5);

  const session = await daemon.session('auto-edit');
  model.script(
    [think('The total is probably rounded in two places.'), call('read', { path: 'src/cart.ts' })],
    [call('str_replace', { path: 'src/cart.ts', edits: [FIX] })],
    [ANSWER],
  );
  await daemon.turn(session, 'Some carts are off by a cent. Can you find out why?');
  await daemon.call('session_meta', { session, title: 'Carts are off by a cent' });
  await daemon.call('set_approval_mode', { session, mode: 'manual' });
  daemon.write('src/cart.test.ts', TEST);
  daemon.write('README.md', '# Shop\n\nAmounts are in cents until they are shown.\n');
  return session;
}

everywhere('every screen', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, furnish);
  await tab.page.goto(daemon.proxy.address());
  await tab.sees('Welcome');
  await shoot('welcome');
  const safari = await world.tab({ userAgent: 'iPhone' });
  await safari.page.goto(`${daemon.proxy.address()}remote?pair=K7QW2MZP`);
  await safari.sees('Install the app first');
  await snap(world, safari, 'install');
  await tab.signIn(daemon);
  await tab.sees('Not set up');
  await shoot('empty');

  const id = await work(daemon);
  await tab.sees('Carts are off');
  await tab.press(/^Explain the checkout/);
  await tab.sees('Done.');
  await tab.go('home');
  await shoot('home');
  await sheet('computers', /^Computers/);
  await tab.go('new');
  await tab.sees('Own worktree');
  await shoot('new');
  await sheet('folders', /^Project/, 'Another folder…', 'code');
  await tab.go('history');
  await shoot('history');
  await tab.go('project', { cwd: daemon.project });
  await shoot('project');
  await tab.go('settings');
  await shoot('settings');
  await sheet('invite', /^Pair a device/);

  await tab.open(id);
  await tab.page.locator('.hljs-string').waitFor();
  await shoot('conversation');
  await sheet('modes', /^Approval mode/);
  await sheet('models', /^Model/);
  await sheet('options', 'Session options');
  await tab.box.fill('/');
  await shoot('commands');
  await tab.box.fill('Use this as the logo');
  await tab.page.locator('input[type=file]').setInputFiles(['public/icon-192.png', 'package.json']);
  await tab.page.locator('.composer img').waitFor();
  await shoot('attachments');
  await tab.press('Remove icon-192.png', 'Remove package.json');
  daemon.model.script([bash('npm test -- cart')]);
  await tab.send('Good. Now run the tests.');
  await tab.sees('Run this command?');
  await shoot('approval');
  await tab.go('session', { id, panel: 'changes' });
  await tab.sees('an empty cart');
  await shoot('changes');
  await tab.press('Files');
  await tab.sees('package.json');
  await shoot('files');
  await tab.press('src', /^cart\.ts/);
  await tab.sees('export', tab.page.locator('.hljs-keyword'));
  await shoot('file');
  await tab.press('Terminal');
  await tab.sees(/[$#]/, tab.page.locator('.xterm-rows'));
  await tab.field('Terminal input').pressSequentially('git status -sb\n');
  await tab.sees('cart.test.ts', tab.page.locator('.xterm-rows'));
  await shoot('terminal');

  await tab.open(id);
  await tab.send('Then update the changelog');
  await tab.sees('Send now');
  daemon.proxy.down();
  await tab.send('And open a pull request');
  await tab.sees('Offline');
  await shoot('offline');
  daemon.proxy.up();
  await tab.seesNo('Offline');

  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  for (const screen of ['settings', 'home', 'new', 'session'] as const) {
    await tab.go(screen, screen === 'session' ? { id } : {});
    await shoot(`${screen}-zh`);
  }
});

const NIGHT = `The build is **green** again.

- \`cart.test.ts\` failed one run in ten: it read the clock. It now takes the time as a value.
- Three dependencies had patch releases. All tests pass with them.

The move to Vite 9 needs your decision, and is not started.`;

/** Three agents after a night's work, and the session of the one that did most. */
async function staff(daemon: Daemon) {
  await daemon.call('project_add', { path: daemon.project });
  const role = 'Keep the tests green and the dependencies fresh.\n\nFix what is small, and ask about the rest.';
  await hire(daemon, {
    role,
    avatar_seed: 'owl',
    approval_mode: 'auto-edit',
    daily_token_budget: 500_000,
    daily_cost_budget_usd: 5,
  });
  await hire(daemon, {
    agent: 'triage',
    name: 'Triage',
    role: 'Sort new issues, and find duplicates.',
    icon: { kind: 'builtin', id: 'bug' },
    color: '#cf7030',
  });
  await hire(daemon, {
    agent: 'scribe',
    name: 'Scribe',
    role: 'Write the release notes.',
    avatar_seed: 'quill',
    enabled: false,
  });
  const save = async (schedule: ScheduleChange) =>
    (await daemon.call('schedule_save', { schedule: { agent: 'ops', ...schedule } })).schedule.id;
  await save({
    name: 'Weekly clean-up',
    prompt: 'Remove dead code.',
    repeat: 'weekly',
    days: [1, 4],
    time: '18:30',
    enabled: false,
  });
  const nightly = await save({
    name: 'Nightly check',
    prompt: 'Run the tests, and fix what broke.',
    repeat: 'weekdays',
    time: '03:00',
  });
  await act(
    daemon,
    [call('report', { title: 'Four new issues, one duplicate', body: 'None is urgent.' })],
    'triage',
    'Sort this week’s issues',
  );
  daemon.model.script(
    [call('brief', { action: 'write', file: 'memory/flaky-tests.md', content: 'cart.test.ts read the clock.' })],
    [call('timer', { action: 'set', in_seconds: 7200, body: 'See whether CI stayed green' })],
    [
      call('question', {
        title: 'Move to Vite 9 now?',
        body: 'It drops Node 20, which the deploy still uses.',
        default: 'Stay on Vite 8',
        due_in_seconds: 30_000,
      }),
    ],
    [call('report', { title: 'A flaky test is fixed', body: NIGHT })],
    ['The tests pass. I left a report, and one question.'],
  );
  await daemon.call('schedule_run', { schedule: nightly });
  await expect.poll(() => daemon.model.requests).toHaveLength(7);
  return (await daemon.call('agent_get', { agent: 'ops' })).sessions[0]?.session ?? '';
}

everywhere('agents', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, furnish);
  await tab.signIn(daemon);
  await tab.press('Agents');
  await tab.sees('Work that goes on');
  await shoot('agents-empty');
  const session = await staff(daemon);
  await tab.go('home');
  await tab.sees('Move to Vite 9');
  await shoot('agents-home');
  for (const screen of ['agents', 'new-agent', 'inbox'] as const) {
    await tab.go(screen);
    await shoot(`agents-${screen}`);
  }
  await tab.press(/^A flaky test/);
  await tab.sees('needs your decision');
  await shoot('agents-report');
  await tab.open(session);
  await tab.press(/^Set a timer/, /^Write down/, /^Report/);
  await shoot('agents-conversation');

  await tab.go('agent', { id: 'ops' });
  await tab.sees('Delivered');
  await shoot('agent');
  await tab.press('Schedules');
  await tab.sees('stayed green');
  await shoot('agent-schedules');
  await sheet('agent-schedule', /^Weekly clean-up/);
  await tab.press('Brief');
  await tab.sees('flaky-tests');
  await shoot('agent-brief');
  await tab.press(/^Role/);
  await tab.field('Role').fill('Keep the tests green.');
  await daemon.call('agent_update', { agent: 'ops', role: 'Keep the tests green and the docs true.' });
  await tab.press('Save');
  await tab.sees('This changed while');
  await sheet('agent-conflict');
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  await tab.sees('used today');
  await shoot('agent-settings');
  await sheet('agent-avatar', 'Avatar', 'Icon');
  await tab.control('Delete this agent').scrollIntoViewIfNeeded();
  await shoot('agent-brakes');

  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  for (const part of ['activity', 'schedules', 'settings'] as const) {
    await tab.go('agent', { id: 'ops', tab: part });
    await shoot(`agent-${part}-zh`);
  }
});

everywhere('the cards of Claude Code', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, (daemon) => {
    furnish(daemon);
    daemon.findClaudeCode();
  });
  const options = [
    { label: 'Half up', description: 'As on the printed invoices' },
    { label: 'Half to even', description: 'No bias over many carts' },
  ];
  const file_path = join(daemon.project, 'src/cart.ts');
  daemon.model.script(
    [
      call('AskUserQuestion', {
        questions: [
          { question: 'How should half a cent be rounded?', header: 'Rounding', options, multiSelect: false },
        ],
      }),
    ],
    ...daemon.model.proposal(
      '## Round once\n\n1. Keep amounts in cents.\n2. Round in `total()`, after the tax.\n3. Add a test.',
    ),
    ['Round once', 'Add a test'].map((subject) => call('TaskCreate', { subject, description: subject })),
    [call('TaskUpdate', { taskId: '1', status: 'completed' })],
    [
      call('Agent', {
        description: 'Find other rounding',
        prompt: 'Where else do we round?',
        run_in_background: false,
      }),
    ],
    [call('Read', { file_path })],
    ['Only in `src/cart.ts`.'],
    [call('Read', { file_path })],
    [call('Edit', { file_path, old_string: FIX.oldText, new_string: FIX.newText })],
    [
      call('Bash', {
        command: 'echo Ready on port 5173; sleep 600',
        description: 'Dev server',
        run_in_background: true,
      }),
    ],
    { refusal: 'Your credit balance is too low' },
  );
  const id = await daemon.session('plan', { engine: 'claude' });
  await tab.signIn(daemon);
  await tab.open(id);
  await tab.send('Fix the rounding');
  await tab.page.getByRole('radio', { name: /Half up/ }).check();
  await shoot('question');
  await tab.press('Answer');
  await tab.sees('Go ahead with this plan?');
  await shoot('proposal');
  await tab.press('Allow');
  await tab.sees('Make this change?');
  await shoot('edit');
  await sheet('always', 'Always…');
  await tab.go('home');
  await tab.sees('Make this change?');
  await shoot('home-card');
  await tab.open(id);
  await tab.press('Allow');
  await tab.sees('credit balance');
  await shoot('failed');
  await sheet('plan', 'Plan 1/2');
  await sheet('subagent', 'Subagents 1', /^Find other rounding/);
  await sheet('subagents');
  await tab.press('Tasks 1', 'Output');
  await tab.sees('Ready on port', tab.sheet);
  await sheet('tasks');
});

const PLAN = `The total is rounded in \`total()\` and again at checkout, so some carts lose a cent.

1. Keep amounts in **cents** in \`src/cart.ts\`.
2. Round once, after the tax.
3. Add a test with three pens at 2.995.

Invoices that are already sent stay as they are.`;

function extend(daemon: Daemon) {
  furnish(daemon);
  daemon.write(
    'src/cart.ts',
    `${CART}${'\n// …\n'.repeat(4)}\nexport const show = (amount: number) => amount.toFixed(2);\n`,
  );
  daemon.write(
    '.jucode/skills/release-notes/SKILL.md',
    '---\ndescription: Writes release notes from the commits\n---\nGroup them by area.',
  );
  const mcp_servers = [
    { name: 'everything', command: process.execPath, args: [pinned('mcp-server-everything'), 'stdio'] },
    { name: 'tracker', command: 'tracker-mcp' },
  ];
  daemon.configure({ mcp_servers });
  seedOldConversation(daemon, 'old1', 'Add coupons to the cart', 'Coupons work now.');
}

everywhere('the built-in engine', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, extend);
  const [{ model }, { page }] = [daemon, tab];
  await daemon.call('project_add', { path: daemon.project });
  const id = await daemon.session('plan');
  await tab.signIn(daemon);
  await tab.open(id);
  await tab.sees('Trust this project?');
  await shoot('engine-trust');
  await tab.press('Trust', 'Session options');
  await sheet('engine-options');
  await tab.press('Session options', 'MCP servers');
  await tab.sees('Connected', tab.sheet);
  await shoot('engine-mcp');
  await sheet('engine-mcp-add', 'Add a server');
  await tab.press('Remove tracker', 'Remove');
  await tab.seesNo('tracker');
  await tab.control('Close', tab.sheet).click();

  const edits = [FIX, { oldText: 'amount.toFixed', newText: '(amount / 100).toFixed' }];
  model.script(
    [call('read', { path: 'src/cart.ts' })],
    [call('propose_plan', { title: 'Round the total once', plan: PLAN })],
    [call('spawn_agent', { task_name: 'scout', message: 'Where else do we round?' })],
    [call('wait_agent', {})],
    [call('str_replace', { path: 'src/cart.ts', edits })],
    [call('recall', { query: 'cent' })],
    [ANSWER],
  );
  model.scriptSubagent('Where else do we round?', [bash('grep -rl round src | tee found')], ['Only in `src/cart.ts`.']);
  await tab.send('Some carts are off by a cent. Plan a fix.');
  await tab.sees('Go ahead with this plan?');
  await page.reload();
  await tab.sees('Go ahead with this plan?');
  await tab.sees('Invoices that');
  await shoot('engine-plan');
  await tab.press(/^Carry it out in/, /^Ask first/, 'Approve');
  await tab.sees('Subagent scout');
  await shoot('engine-subagent');
  await tab.press('Allow');
  await page.getByRole('checkbox', { name: /2 of 2/ }).uncheck();
  await shoot('engine-hunks');
  await tab.press('Allow 1 of 2');
  await tab.sees('was 1068');
  await tab.press(/^Wait for subagents/);
  await shoot('engine-cards');
  await sheet('engine-trace', 'Trace of scout');
  await tab.press('Go to the latest');
  for (const [command, answer] of [
    ['/context', 'Pinned requests'],
    ['/sandbox', 'Network'],
    ['/skills', 'from the commits'],
  ] as const) {
    await tab.send(command);
    await tab.sees(answer);
  }
  await shoot('engine-reports');

  await daemon.turn(id, 'Now show the cents at checkout');
  await tab.send('/rewind');
  await sheet('engine-rewind');
  await tab.send('/rewind');
  await tab.control(/^Now show/, tab.sheet).click();
  await tab.sees('is back before');
  await daemon.call('command', { session: id, input: '/fork tests-first' });
  await daemon.turn(id, 'Write the test first');
  await sheet('engine-tree', 'Session options', 'Branches');
  await tab.press('Session options', 'Continue in its terminal');
  await tab.sees('Write the test first', page.locator('.xterm-rows'));
  await shoot('engine-tui');
  await tab.press('Back to the chat');
  await tab.box.waitFor();

  await tab.go('history');
  await tab.press('Elsewhere');
  await shoot('engine-elsewhere');
  await tab.go('search', { q: 'cent' });
  await tab.sees('Messages');
  await shoot('engine-search');
  await tab.press(/JuCode: /);
  await tab.sees('was 1068');
  await shoot('engine-hit');
  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  await tab.go('session', { id });
  await tab.press('会话选项', 'MCP 服务器');
  await tab.sees('已连接', tab.sheet);
  await shoot('engine-mcp-zh');
});

everywhere('requirements and dispatch', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, furnish);
  const { model } = daemon;
  await addProjects(daemon);
  await tab.signIn(daemon);
  await tab.go('requirements');
  await shoot('requirements-empty');
  const [shop, blog] = (await daemon.call('workspaces', {})).workspaces.flatMap(({ projects }) => projects);
  const note = async (text: string, project = shop) =>
    (await daemon.call('requirement_create', { text, project: project?.id })).requirement.id;
  const link = async (requirement: string, content: string) => {
    const session = await daemon.session('full-access');
    await daemon.call('requirement_link', { requirement, session });
    await daemon.call('user_message', { session, content });
  };
  await daemon.call('requirement_update', { requirement: await note('Drop Node 18'), state: 'done' });
  await note('An RSS feed for each tag', blog);
  await note('Remember the cart across devices');
  model.scriptSubagent('Move the tests', [gate()]);
  await link(await note('Move the tests to Vitest'), 'Move the tests');
  model.scriptSubagent('Fix the total', [ANSWER]);
  const rounding = await note('Some carts are off by a cent');
  await link(rounding, 'Fix the total');
  await tab.sees('To review');
  await hire(daemon);
  await act(daemon, [
    call('requirements', {
      action: 'progress',
      requirement: rounding,
      decided: ['Amounts stay in cents until they are shown'],
      done: ['total() rounds once, after the tax', 'A test with three pens'],
      next: ['Check the invoices'],
      note: 'Old orders keep their totals.',
    }),
    call('requirements', {
      action: 'propose_create',
      text: 'Pin the versions in CI',
      reason: 'Two builds broke this week.',
    }),
  ]);
  await tab.box.fill('Let guests pay without an account');
  await tab.page.locator('input[type=file]').setInputFiles('../docs/images/phone.png');
  await tab.press('Send', /^R-7/);
  await tab.seesNo('Noted as');
  await shoot('requirement-idea');
  await sheet('requirement-menu', 'Requirement options');
  await tab.press('Start');
  await shoot('requirement-start');
  model.script([UNDERSTANDING]);
  await tab.control('Start', tab.sheet).click();
  await tab.sees('Did it understand you?');
  await shoot('requirement-confirm');
  await tab.press('Open the session');
  await tab.sees('Did it understand you?', tab.page.locator('.cards'));
  await shoot('requirement-session');
  await sheet('requirement-session-menu', 'Session options');
  await tab.go('requirement', { id: rounding });
  await tab.sees('was 1068');
  await shoot('requirement-review');
  await tab.go('requirements');
  await shoot('requirements');

  scriptDispatch(
    daemon,
    [
      [
        'shop',
        'Fix the flaky login test',
        ['It waited for a timer. It now waits for the redirect, and passed 50 runs.'],
      ],
      ['blog', 'Update the README', ['It has the new build steps.']],
      [
        'blog',
        'Rebuild the feed',
        [bash('touch feed.xml')],
        ['One command waits for you.'],
        ['The feed has 42 posts.'],
      ],
    ],
    'All three are done.\n\n- **shop**: the login test no longer depends on a timer.\n- **blog**: a new README, and a fresh feed.',
  );
  await tab.go('dispatches');
  await tab.press(/^Approval mode/, /^Ask first/);
  await shoot('dispatches-empty');
  await tab.send('The login test in shop is flaky. In blog, update the README and rebuild the feed.');
  await tab.sees('Start these 3 tasks?');
  await shoot('dispatch-plan');
  await tab.go('home');
  await tab.sees('Two builds broke');
  await shoot('planning-home');
  await tab.press('Approve', /^The login test in shop/);
  await tab.sees('2 of 3 done');
  await tab.sees('touch feed.xml');
  await shoot('dispatch-tasks');
  await tab.press('Allow');
  await tab.sees('All three are done');
  await shoot('dispatch-summary');
  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  await tab.go('requirement', { id: 'R-7' });
  await tab.sees('它理解得对吗');
  await shoot('requirement-zh');
});

everywhere('usage and skills', async (world) => {
  const gateway = await Gateway.start();
  const { daemon, tab, shoot, sheet } = await studio(world, (daemon) => {
    gateway.signIn(daemon);
    const turn = (index: number): [number, object] => {
      const size = 40_000 * (1 + ((index * 7) % 11));
      const codex = {
        engine: 'codex',
        model: 'gpt-5.5',
        channel_kind: 'local',
        channel: 'codex',
        unpriced_requests: 1,
      };
      const claude = { model: index % 3 ? 'claude-sonnet-5-5' : 'claude-opus-5', estimated_cost_usd: size / 5e5 };
      const cwd = join(daemon.project, index % 3 ? '.' : index % 2 ? '../blog' : '../api');
      const tokens = { input_tokens: size, cached_input_tokens: size * 0.6, output_tokens: size / 10 };
      return [((index * index) % 29) + (index % 2), { cwd, ...tokens, ...(index % 4 ? claude : codex) }];
    };
    seedLedger(
      daemon,
      Array.from({ length: 120 }, (_, index) => turn(index)),
    );
  });
  await tab.signIn(daemon);
  await tab.go('usage');
  await tab.sees('By project');
  await shoot('usage');
  await tab.press(/^Cost/);
  await shoot('usage-cost');
  await tab.go('skills');
  await tab.sees('Anthropic');
  await shoot('skills');
  await sheet('skill', /^mcp.builder/i);
});

const LOAD = `import pandas as pd
sales = pd.read_csv('sales.csv', index_col='month')
ax = sales.plot(marker='o', figsize=(5.8, 2.2))
ax.figure.savefig('sales.png', bbox_inches='tight')`;
const GROWTH = `growth = (sales.tail(1) / sales.iloc[0]).round(2)
growth.to_csv('growth.csv')
growth.rename_axis(None)`;

everywhere('the notebook', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, furnish);
  const session = await daemon.session('full-access');
  await tab.signIn(daemon);
  const notebook = await NotebookTab.open(tab, session);
  await shoot('notebook-empty');
  daemon.write('sales.csv', SALES);
  daemon.model.script([python(LOAD)], ['Both regions grow. The **south** has doubled since January.']);
  await tab.open(session);
  await tab.send('How are the two regions doing?');
  await tab.sees('Delivered');
  await shoot('notebook-conversation');
  await notebook.show();
  await notebook.run(GROWTH);
  await shoot('notebook');
  await notebook.run('sales.east');
  await notebook.start(`import time\nprint('Fitting…', flush=True)\ntime.sleep(600)`);
  await tab.sees(/^Fitting…$/);
  await notebook.start('print(1)');
  await shoot('notebook-busy');
  await sheet('notebook-kernels', 'Kernels');
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('has ended');
  await shoot('notebook-lost');
  await tab.press('Recover');
  await tab.sees('recovered:');
  await shoot('notebook-recovered');

  await tab.press(/^Artifacts/);
  await shoot('artifacts');
  await tab.press(/^growth\.csv/);
  await tab.page.getByRole('cell', { name: 'Jun' }).click();
  await tab.field('Comment').fill('As percentages, please');
  await shoot('artifact-table');
  await tab.press('Pin', 'All artifacts', /^sales\.png/, /^Point at a place/);
  await tab.field('Comment').fill('What happened in March?');
  await tab.press('Pin');
  await tab.sees('Goes with your next message');
  await shoot('artifact-picture');
  await tab.open(session);
  await shoot('artifact-pinned');
  await tab.send('Two things.');
  await tab.sees('Done.');
  await shoot('artifact-sent');
  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  await tab.go('session', { id: session, panel: 'notebook' });
  await tab.sees('单元格');
  await shoot('notebook-zh');
});
