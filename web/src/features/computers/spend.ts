// Spends an invitation's code, and words what came of it.

import { t } from '../../i18n/index.svelte';
import { redeem } from '../../link/direct';
import type { Host } from '../../link/relay/stream';
import { isRelay, pairThrough } from '../../link/relayed';
import { computers } from './computers.svelte';
import { deviceName, dropPendingSecret, secretFor } from './device';
import { writeLink, type Invitation } from './invitation';

interface Outcome {
  token?: string;
  error?: string;
  /** The code may still be good. */
  unanswered?: boolean;
}

export async function spendDirectly({ kind, address, code }: Invitation): Promise<Outcome> {
  const { status, token } = await redeem(address, kind, kind === 'pair' ? { code, name: deviceName() } : { code });
  if (token) return { token };
  if (status === 403) return { error: kind === 'pair' ? t.wrongCode : t.wrongLogin };
  if (status === 429) return { error: t.tooManyCodes };
  const atRelay =
    computers.all.some(({ saved }) => saved.host && saved.address === address) || (await isRelay(address));
  return { error: atRelay ? t.needsWholeLink : t.unreachable(new URL(address).host) };
}

export async function spendThrough(host: Host, invitation: Invitation): Promise<Outcome> {
  const { address, code } = invitation;
  const secret = secretFor(writeLink(invitation));
  const { verdict, trouble } = await pairThrough({ address, host, secret }, deviceName(), code);
  if (!verdict) {
    // A daemon hangs up on a first message that was not written to its key.
    if (trouble === 'hungUp' || trouble === 'garbled') return { error: t.brokenLink, unanswered: true };
    const error = trouble ? t.trouble[trouble](t.yourComputer) : t.relaySilent(new URL(address).host);
    return { error, unanswered: true };
  }
  dropPendingSecret();
  if (verdict.ok) return { token: secret };
  if (verdict.code === 'rate_limited') return { error: t.tooManyCodes };
  return { error: (verdict.code ?? 'forbidden') === 'forbidden' ? t.wrongCode : verdict.error };
}
