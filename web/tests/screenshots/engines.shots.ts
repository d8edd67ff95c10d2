// The cards of Claude Code, and the built-in engine's plans and commands.

import { join } from 'node:path';
import { pinned, type Daemon } from '../support/daemon';
import { bash, call } from '../support/model';
import { seedOldConversation } from '../support/seed';
import { everywhere } from '../support/world';
import { ANSWER, CART, FIX, furnish } from './shop';
import { studio } from './studio';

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
