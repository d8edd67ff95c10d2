import { go } from '../../app/router.svelte';
import { t } from '../../i18n/index.svelte';
import { isInstalled, isIos } from '../../lib/environment.svelte';
import { redeem } from '../../link/direct';
import { computers } from './computers.svelte';
import { readLink, type Invitation } from './invitation';

/** Getting in: turns a link or a code into a paired computer. */
class Entry {
  /** A link's code is being spent. */
  followingLink = $state(false);
  /** A link's code that is held back, because an iOS app does not share Safari's storage. */
  held = $state.raw<Invitation>();
  error = $state<string>();

  get pending() {
    return Boolean(this.held ?? this.error);
  }

  /** Acts on a code in the page's address, now and whenever one is pasted there. */
  followLinks() {
    void this.#followLink();
    addEventListener('hashchange', () => void this.#followLink());
  }

  async accept({ kind, address, code }: Invitation) {
    this.error = undefined;
    if (location.protocol === 'https:' && /^http:\/\/(?!localhost[:/]|127\.0\.0\.1[:/])/.test(address)) {
      this.error = t.pairNeedsHttps;
      return;
    }
    const { status, token } = await redeem(address, kind, kind === 'pair' ? { code, name: deviceName() } : { code });
    this.held = undefined;
    if (token) return go(computers.add(address, token).link('home'), { replace: true });
    if (status === 403) this.error = kind === 'pair' ? t.wrongCode : t.wrongLogin;
    else this.error = status === 429 ? t.tooManyCodes : t.unreachable(new URL(address).host);
  }

  dismiss() {
    this.held = this.error = undefined;
  }

  async #followLink() {
    const invitation = readLink(location.href);
    if (!invitation) return;
    go(location.pathname, { replace: true });
    if (invitation.kind === 'pair' && isIos && !isInstalled) {
      this.held = invitation;
      return;
    }
    this.followingLink = true;
    await this.accept(invitation);
    this.followingLink = false;
  }
}

function deviceName(): string {
  const agent = navigator.userAgent;
  const system = ['iPhone', 'iPad', 'Android', 'Mac', 'Windows', 'Linux'].find((name) => agent.includes(name));
  const browser = ['Firefox', 'Edg', 'Chrome', 'Safari'].find((name) => agent.includes(name))?.replace('Edg', 'Edge');
  return [system, isInstalled ? 'JuCode' : browser].filter(Boolean).join(' · ');
}

export const entry = new Entry();
