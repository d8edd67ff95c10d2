// Requirements and dispatch.

import { act, hire } from '../support/agents';
import { bash, call, gate } from '../support/model';
import { addProjects, scriptDispatch } from '../support/planning';
import { everywhere } from '../support/world';
import { ANSWER, furnish } from './shop';
import { studio } from './studio';

const UNDERSTANDING = `**Goal.** A guest can pay with only an email address.

**Scope.** The checkout form and the order's owner. Accounts stay as they are.

**Open question.** Should a later sign-up claim earlier orders? I assume so.`;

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
