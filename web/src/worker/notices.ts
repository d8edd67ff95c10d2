// Shows one computer's notifications, and opens what they are about.

declare const self: ServiceWorkerGlobalScope;

/** What a daemon sends. Its `url` names the relay's page, which need not be this one. */
type Payload = Partial<Record<'title' | 'body' | 'tag' | 'kind' | 'detail' | 'session' | 'url', string>>;

/** The page's words for each kind, in its language. */
const WORDS = new URLSearchParams(location.search);

/** Every push must show something, or browsers end the subscription. */
function read(data: PushMessageData | null): Payload {
  try {
    return (data?.json() as Payload | null) ?? {};
  } catch {
    return {};
  }
}

/** The screen that a tap opens. A question's card is in its session, and a report's id is in its tag. */
function screenOf({ tag, session, url }: Payload) {
  const report = /^report:(.+)/.exec(tag ?? '')?.[1];
  if (report) return `report?${new URLSearchParams({ id: report })}`;
  const requirement = /[?&]requirement=([\w-]+)/.exec(url ?? '')?.[1];
  if (requirement) return `requirement?id=${requirement}`;
  return session ? `session?${new URLSearchParams({ id: session })}` : 'home';
}

function show(root: string, computer: string, { title, body, tag, kind, detail, session, url }: Payload) {
  const words = WORDS.get(kind ?? '');
  return self.registration.showNotification(title || 'JuCode', {
    body: words ? [words, detail].filter(Boolean).join(' · ') : body,
    icon: `${root}icon-192.png`,
    data: `#/${computer}/${screenOf({ tag, session, url })}`,
    // One that replaces another is news too.
    ...(tag && { tag: `${computer} ${tag}`, renotify: true }),
  });
}

/** Takes the window that was used last, which keeps its connections and drafts. */
async function open(page: string, link: string) {
  const windows = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  const shown = windows.find(({ url }) => url.split(/[?#]/)[0] === page);
  shown?.postMessage({ open: link });
  if (!(await shown?.focus().catch(() => undefined))) await self.clients.openWindow(page + link);
}

export function showNotices(root: string, computer: string) {
  self.addEventListener('install', (event) => event.waitUntil(self.skipWaiting()));
  self.addEventListener('push', (event) => event.waitUntil(show(root, computer, read(event.data))));
  self.addEventListener('notificationclick', (event) => {
    event.notification.close();
    event.waitUntil(open(`${root}remote`, event.notification.data));
  });
}
