// A notebook and its artifacts.

import { NotebookTab, python, SALES } from '../support/notebook';
import { everywhere } from '../support/world';
import { furnish } from './shop';
import { studio } from './studio';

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
