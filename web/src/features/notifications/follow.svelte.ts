import { go } from '../../app/router.svelte';
import { t } from '../../i18n/index.svelte';
import { toast } from '../../ui/toasts.svelte';
import { computers } from '../computers/computers.svelte';

/** Opens what a notification leads to, and keeps each computer's subscription alive. */
export function followNotifications() {
  followAddress();
  navigator.serviceWorker?.addEventListener('message', ({ data }: MessageEvent<{ open?: string }>) => {
    if (data.open) go(data.open);
  });
  $effect.root(() => {
    $effect(() => {
      for (const { connection, notifications } of computers.all) if (connection.online) notifications.renew(t.locale);
    });
  });
}

/** A notification's own `url` names the computer by its host id, for apps other than this page's worker. */
function followAddress() {
  const query = new URLSearchParams(location.search);
  // A report's address names its session too.
  const screen = (['requirement', 'report', 'session'] as const).find((name) => query.get(name));
  if (!screen) return;
  const host = query.get('host');
  const computer = host ? computers.all.find(({ saved }) => saved.host?.id === host) : computers.find('');
  go(location.pathname + (computer?.link(screen, { id: query.get(screen) ?? '' }) ?? ''), { replace: true });
  if (!computer) toast(t.unknownComputer);
}
