// Sessions and the screens around them.

import { bash } from '../support/model';
import { everywhere } from '../support/world';
import { furnish, work } from './shop';
import { snap, studio } from './studio';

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
