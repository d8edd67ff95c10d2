// Cells in the real Python and R kernels.

import { expect } from 'vitest';
import { call } from '../support/model';
import { expectDrawn, NotebookTab, python, PYTHON, runElsewhere, SALES } from '../support/notebook';
import { pairedThrough, tappedRelay } from '../support/relay';
import { atDesk, everywhere, onPhone } from '../support/world';

const PLOT = `import pandas as pd\nsales = pd.read_csv('sales.csv', index_col='month')\nsales.plot();`;
const FOREVER = `import time\nprint('begun', flush=True)\nwhile True: time.sleep(0.05)`;
const formsOf = (cell?: { outputs: { data?: object }[] }) =>
  cell?.outputs.flatMap(({ data }) => Object.keys(data ?? {}));

everywhere('the agent plots a CSV, the person goes on with its variables, and the export is valid', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  await tab.sees('No cells yet');
  await tab.open(session);
  daemon.write('sales.csv', SALES);
  model.script([python(PLOT)], ['The north leads.']);
  await tab.send('Plot the sales');
  await tab.sees('Run this Python code?');
  await tab.sees('sales.plot();');
  await tab.press('Allow');
  await tab.sees('The north leads.');
  await expectDrawn(tab.conversation.getByAltText('Plot'));
  await tab.expectAccessible();

  await page.reload();
  await tab.press(/^Python sales = pd/, 'Show in the notebook');
  await expectDrawn(notebook.cells.getByAltText('Plot'));
  const table = await notebook.run(`sales.sum().to_frame('total')`);
  expect(await table.getByRole('row').allInnerTexts()).toEqual(['\ttotal', 'north\t990', 'south\t710']);
  const failed = await notebook.run('sales.east');
  await tab.sees(`AttributeError: 'DataFrame' object has no attribute 'east'`, failed);
  await failed.getByText('Traceback', { exact: true }).click();
  await tab.sees('----> 1 sales.east', failed);
  expect(await failed.innerText()).not.toContain('[0;');
  await tab.expectAccessible();

  const cells = await notebook.export();
  expect(cells).toHaveLength(3);
  expect(formsOf(cells[0])).toContain('image/png');
});

atDesk('the same in R', async (world) => {
  const { daemon, tab, model, session } = await world.inSession('full-access');
  const notebook = await NotebookTab.open(tab, session);
  daemon.write('sales.csv', SALES);
  model.script([call('r', { code: `sales <- read.csv('sales.csv')\nbarplot(sales$north)` })]);
  await tab.send('Plot the sales');
  await expectDrawn(notebook.cells.getByAltText('Plot'));
  await expectDrawn(tab.conversation.getByAltText('Plot'));
  await tab.sees('Done.', tab.conversation);

  await tab.sees('[1] 990', await notebook.run('sum(sales$north)'));
  await (await notebook.run('tail(sales, 1)')).getByRole('cell', { name: '230' }).waitFor();
  await tab.sees(/object .east. not found/, await notebook.run('east'));
  await tab.expectAccessible();
  const cells = await notebook.export();
  expect(cells).toHaveLength(4);
  expect(formsOf(cells[0])).toContain('image/png');
});

atDesk('Claude Code’s cell shows as one too, also after a reload', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.findClaudeCode());
  await NotebookTab.open(tab, await daemon.session('manual', { engine: 'claude' }));
  daemon.write('sales.csv', SALES);
  model.script([call('mcp__jucode__python', { code: `${PLOT}\nsales.to_csv('copy.csv')` })]);
  await tab.send('Plot the sales');
  await tab.sees('Run this Python code?');
  await tab.press('Allow');
  await tab.sees('copy.csv', tab.conversation.getByRole('group', { name: 'Delivered' }));
  await page.reload();
  await expectDrawn(tab.conversation.getByAltText('Plot'));
  await tab.sees('Delivered', tab.conversation);
});

onPhone('a flood of output can be interrupted, and a redrawn output shows only its last state', async (world) => {
  const { tab, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  const flood = await notebook.start(`while True: print('line ' * 10)`);
  await tab.sees(/^(line ){10}\nline/, flood);
  await tab.press('Interrupt');
  await tab.sees('Interrupted', flood);
  const redrawn = await notebook.run(`from IPython.display import clear_output
for step in range(3): clear_output(); print('step', step, flush=True)`);
  await tab.sees(/^step 2$/, redrawn);
  await tab.expectAccessible();
});

onPhone('cells, plots, files and the export pass through the relay', async (world) => {
  const tap = await tappedRelay();
  const { daemon, tab, model } = await pairedThrough(world, tap);
  const session = await daemon.session('full-access');
  await tab.open(session);
  await tab.press('Session options', 'Notebook');
  const notebook = await NotebookTab.open(tab, session);
  daemon.write('sales.csv', SALES);
  model.script([python(PLOT)]);
  await daemon.call('user_message', { session, content: 'Plot the sales' });
  await expectDrawn(notebook.cells.getByAltText('Plot'));
  await tab.sees('990', await notebook.run('sales.north.sum()'));
  expect(await notebook.export()).toHaveLength(2);

  await notebook.run(`_ = open('large.bin', 'wb').write(bytes(range(256)) * 6000)`);
  await tab.press('large.bin v1');
  await tab.sees('No preview');
  const { bytes } = await notebook.download('Download large.bin');
  expect(bytes.equals(Buffer.from(Array.from({ length: 256 * 6000 }, (_, index) => index % 256)))).toBe(true);
  expect(['sales', 'large.bin', 'cell_run'].filter((secret) => tap.overheard.includes(secret))).toEqual([]);
});

atDesk('by keyboard, cells run, wait, stop and come back to the box', async (world) => {
  const { tab, page, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  await page.keyboard.type('for kept in [41]:\npass');
  expect(await notebook.box.inputValue()).toBe('for kept in [41]:\n    pass');
  await page.keyboard.press('Shift+Enter');
  await tab.control('Run again').waitFor();

  const endless = await notebook.start(FOREVER);
  await tab.sees(/^begun$/, endless);
  const [withdrawn, next] = [await notebook.start('kept = 0'), await notebook.start('kept + 1')];
  await tab.control('Withdraw', withdrawn).click();
  await tab.sees('Interrupted', withdrawn);
  await tab.sees('Waiting', next);
  await notebook.box.press('Escape');
  await tab.sees('Interrupted', endless);
  await tab.sees('42', next.locator('.card'));

  await page.keyboard.press('ArrowUp');
  await page.keyboard.type('00');
  await page.reload();
  expect(await notebook.box.inputValue()).toBe('kept + 100');
  await page.keyboard.press('Control+Enter');
  await tab.sees(/^141$/);
});

onPhone(
  'a cell whose reply is lost runs once, and output from while the page was away is not doubled',
  async (world) => {
    const { daemon, tab, proxy, session } = await world.inSession();
    const notebook = await NotebookTab.open(tab, session);
    await notebook.run('import os, time; runs = 0');
    proxy.loseReplies();
    await notebook.box.fill(`runs += 1; print('one', flush=True); open('began', 'w').close()
while not os.path.exists('go'): time.sleep(0.02)
print('two', flush=True); open('ended', 'w').close()`);
    await tab.press('Run');
    await expect.poll(() => daemon.has('began')).toBe(true);
    proxy.cut();
    await tab.sees(/^one$/);
    await expect.poll(() => notebook.box.inputValue()).toBe('');
    proxy.down();
    daemon.write('go', '');
    await expect.poll(() => daemon.has('ended')).toBe(true);
    proxy.up();
    await tab.sees(/^one\ntwo$/);
    await tab.sees(/^ran 1$/, await notebook.run(`print('ran', runs)`));
    expect(await notebook.cells.count()).toBe(3);
  },
);

onPhone('a missing kernel shows the command that installs it, and the code stays', async (world) => {
  const { daemon, tab } = await world.atHome((daemon) => (daemon.env.JUCODE_KERNEL_PATH = `${daemon.home}/jupyter`));
  const session = await daemon.session();
  const notebook = await NotebookTab.open(tab, session);
  await tab.sees('The Python kernel is not installed');
  await tab.sees(/install.*ipykernel/);
  await tab.expectAccessible();
  await notebook.box.fill('6 * 7');
  await tab.press('R');
  await tab.sees(/install.*irkernel/i);
  await tab.press('Python');

  const argv = [PYTHON, '-m', 'ipykernel_launcher', '-f', '{connection_file}'];
  daemon.write('../../jupyter/kernels/python3/kernel.json', JSON.stringify({ argv, language: 'python' }));
  await tab.press('Look again');
  await tab.seesNo('is not installed');
  await tab.press('Run');
  await tab.sees(/^42$/);
});

onPhone('after a crash the page offers a recovery, and says what it left out', async (world) => {
  const { daemon, tab, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  await notebook.run('rate = 21');
  const unsafe = await notebook.run(`import os\nstatus = os.system('echo ran >> log')`);
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('The Python kernel has ended');
  await tab.expectAccessible();
  await tab.press('Recover');
  await tab.sees('Partly recovered: 1 cell ran again, and 1 did not.');
  await tab.sees('Not recovered', unsafe);
  await tab.sees(/^42$/, await notebook.run('rate * 2'));
  expect(daemon.read('log')).toBe('ran\n');

  await tab.press('Kernels', 'Restart');
  await tab.sees('Its variables are lost');
  await tab.press('Restart');
  await tab.sheet.waitFor({ state: 'detached' });
  await tab.sees('NameError', await notebook.run('rate'));
});

atDesk('a long notebook shows its end, and an artifact leads back to an early cell', async (world) => {
  const { daemon, tab, session } = await world.inSession();
  await runElsewhere(daemon, session, `_ = open('first.txt', 'w').write('early')`);
  for (let number = 2; number < 45; number++)
    await daemon.call('cell_run', { session, language: 'python', code: `${number}` });
  await runElsewhere(daemon, session, `print('last')`);
  const notebook = await NotebookTab.open(tab, session);
  expect(await notebook.cells.count()).toBe(20);
  await tab.press('Show earlier cells');
  await expect.poll(() => notebook.cells.count()).toBe(40);
  await tab.press(/^Artifacts/, /^first\.txt/, 'The cell that wrote it');
  await tab.sees('early', notebook.panel.locator('[aria-current]'));
  expect(await notebook.cells.count()).toBe(45);
});

atDesk('HTML and SVG from a kernel neither run nor fetch, nor pass for the page', async (world) => {
  const { daemon, tab, page, proxy, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  const [run, leak] = ['top.ran = true', `${proxy.address()}leak`];
  daemon.write(
    'bad.html',
    `<h1>Harmless</h1><script>${run}</script><img src="${leak}" onerror="${run}"><iframe src="${leak}"></iframe>
    <style>.app { display: none } h1 { background: url(${leak}) }</style><link rel="stylesheet" href="${leak}">
    <meta http-equiv="refresh" content="0; ${leak}"><a href="javascript:${run}">Click</a>
    <form action="${leak}"><button style="position: fixed; inset: 0" class="primary">Allow</button></form>`,
  );
  daemon.write(
    'bad.svg',
    `<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80" onload="${run}"><script>${run}</script>
    <image href="${leak}"/><use href="${leak}#a"/><circle cx="40" cy="40" r="30"/></svg>`,
  );
  const cell = await notebook.run(`from IPython.display import display
import shutil
for kind, type in ('html', 'text/html'), ('svg', 'image/svg+xml'), ('html', 'text/markdown'):
    display({type: open('bad.' + kind).read()}, raw=True)
    shutil.copy('bad.' + kind, 'copy.' + kind)
display({'application/javascript': '${run}'}, raw=True)`);
  await tab.sees('This output has scripts, which do not run here.', cell);
  await tab.sees('can’t be shown here: application/javascript', cell);
  await expectDrawn(cell.getByAltText('Plot'));
  const drawing = await cell.getByAltText('Plot').getAttribute('src');
  expect(atob(drawing?.split(',')[1] ?? '')).not.toMatch(/ran|<use/);
  const html = cell.getByRole('group', { name: 'Output' });
  await html.getByText('Click').click();
  expect(await html.locator('script, style, link, meta, iframe, form, button, img, a, [style], [class]').count()).toBe(
    0,
  );

  await tab.press('copy.svg v1');
  await expectDrawn(page.getByAltText('copy.svg'));
  await tab.press('All artifacts', /^copy\.html/);
  await page.frameLocator('iframe').getByText('Harmless').waitFor();
  expect(await page.locator('iframe').getAttribute('sandbox')).toBe('');
  expect(await page.locator('iframe').getAttribute('srcdoc')).not.toMatch(/top\.ran|refresh|<(form|link|iframe)/);
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(proxy.requested.filter((path) => path.includes('leak'))).toEqual([]);
  // Chromium reports each handler as the sanitiser parses it, and the frame's own policy refuses the background.
  const expected = /^Executing inline event handler|^Loading the image .*"img-src data:"/;
  expect(tab.faults.splice(0).filter((fault) => !expected.test(fault))).toEqual([]);
});
