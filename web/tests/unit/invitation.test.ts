import { expect, test } from 'vitest';
import { readAddress, readInvitation, readLink, writeLink } from '../../src/features/computers/invitation';

const HERE = 'https://here.example/';

test.for([
  ['192.168.1.5:7788', 'http://192.168.1.5:7788/'],
  [' box.example/tools/agent/remote ', 'https://box.example/tools/agent/'],
  ['http://[::1]:7788//', 'http://[::1]:7788/'],
  ['file:///etc', undefined],
  ['', undefined],
])('the address %j is %s', ([typed = '', address]) => expect(readAddress(typed)).toBe(address));

test.for([
  ['abcd-2345', { kind: 'pair', address: HERE, code: 'ABCD2345' }],
  ['ＡＢＣＤ　２３４５', { kind: 'pair', address: HERE, code: 'ABCD2345' }],
  [
    'https://box.example/a/remote?pair=ABCD2345\n',
    { kind: 'pair', address: 'https://box.example/a/', code: 'ABCD2345' },
  ],
  ['http://127.0.0.1:7788/remote#login=xyz', { kind: 'login', address: 'http://127.0.0.1:7788/', code: 'xyz' }],
  ['ABCD234', undefined],
  ['javascript:x?pair=ABCD2345', undefined],
] as const)('the invitation in %j', ([text, invitation]) => expect(readInvitation(text, HERE)).toEqual(invitation));

test('a link through a relay is read whole or not at all', () => {
  const host = { id: `${'i'.repeat(20)}-_`, key: 'k'.repeat(43) };
  const link = `https://relay.example/a/remote#pair=${host.id}.${host.key}.ABCD2345`;
  const invitation = { kind: 'pair', address: 'https://relay.example/a/', host, code: 'ABCD2345' } as const;
  expect(readInvitation(` ${link}\n`, HERE)).toEqual(invitation);
  expect(writeLink(invitation)).toBe(link);
  for (const broken of [link.slice(0, -1), link.replace('kk', 'k'), link.replace('ii', '&x')]) {
    expect(readLink(broken)).toBeUndefined();
  }
});
