// Usage and skills.

import { join } from 'node:path';
import { Gateway } from '../support/gateway';
import { seedLedger } from '../support/planning';
import { everywhere } from '../support/world';
import { studio } from './studio';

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
