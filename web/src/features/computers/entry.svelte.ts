import { go } from '../../app/router.svelte';
import { t } from '../../i18n/index.svelte';
import { isInstalled, isIos } from '../../lib/environment.svelte';
import { computers } from './computers.svelte';
import { looksRelayed, readLink, writeLink, type Invitation } from './invitation';
import { spendDirectly, spendThrough } from './spend';

/** Getting in: turns a link or a code into a paired computer. */
class Entry {
  /** A link's code is being spent. */
  followingLink = $state(false);
  /** A link's code that is held back, because an iOS app does not share Safari's storage. */
  held = $state.raw<Invitation>();
  error = $state<string>();
  /** A link that got no answer. It is gone from the address, and may be tried again. */
  unspentLink = $state('');

  get pending() {
    return Boolean(this.held ?? this.error);
  }

  /** Acts on a code in the page's address, now and whenever one is pasted there. */
  followLinks() {
    void this.#followLink();
    addEventListener('hashchange', () => void this.#followLink());
  }

  async accept(invitation: Invitation) {
    const { address, host } = invitation;
    this.error = undefined;
    if (location.protocol === 'https:' && /^http:\/\/(?!localhost[:/]|127\.0\.0\.1[:/])/.test(address)) {
      this.error = t.pairNeedsHttps;
      return;
    }
    const { token, error, unanswered } = await (host ? spendThrough(host, invitation) : spendDirectly(invitation));
    this.held = undefined;
    this.error = error;
    this.unspentLink = unanswered ? writeLink(invitation) : '';
    if (token) go(computers.add(address, token, host).link('home'), { replace: true });
  }

  dismiss() {
    this.held = this.error = undefined;
    this.unspentLink = '';
  }

  async #followLink() {
    const invitation = readLink(location.href);
    if (!invitation && !looksRelayed(location.hash)) return;
    go(location.pathname, { replace: true });
    if (!invitation) return void (this.error = t.brokenLink);
    if (invitation.kind === 'pair' && isIos && !isInstalled) {
      this.held = invitation;
      return;
    }
    this.followingLink = true;
    await this.accept(invitation);
    this.followingLink = false;
  }
}

export const entry = new Entry();
