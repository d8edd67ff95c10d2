// Keeps the page's own files, so that it opens without a network. It never sees the daemon's data.

declare const self: ServiceWorkerGlobalScope;
/** The build's hashed files, filled in by the Vite config. */
declare const ASSETS: string[];

const { scope } = self.registration;
const CACHE = `jucode ${scope}`;
const PAGE = `${scope}remote`;
const FILES = ['remote', 'icon.svg', ...ASSETS].map((name) => scope + name);
const NETWORK_PATIENCE_MS = 2500;

async function fill() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.filter((file) => file !== PAGE));
  // Last, so that a stored page never names a file that is missing.
  await cache.add(PAGE);
  await self.skipWaiting();
}

async function dropOldFiles() {
  const cache = await caches.open(CACHE);
  const old = (await cache.keys()).filter(({ url }) => !FILES.includes(url));
  await Promise.all(old.map((request) => cache.delete(request)));
  await self.clients.claim();
}

/** The network comes first, so that an updated daemon shows its own page. A proxy's sign-in page passes through. */
async function page(request: Request) {
  const stored = await caches.match(PAGE, { ignoreVary: true });
  if (!stored) return fetch(request);
  const fresh = fetch(request).then(
    (response) => (response.status >= 500 ? stored : response),
    () => stored,
  );
  return Promise.race([fresh, new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_PATIENCE_MS, stored))]);
}

async function file(request: Request) {
  return (await caches.match(request, { ignoreVary: true })) ?? fetch(request);
}

export function keepFiles() {
  self.addEventListener('install', (event) => event.waitUntil(fill()));
  self.addEventListener('activate', (event) => event.waitUntil(dropOldFiles()));
  self.addEventListener('fetch', (event) => {
    const { origin, pathname } = new URL(event.request.url);
    if (origin + pathname === PAGE) event.respondWith(page(event.request));
    else if (FILES.includes(event.request.url)) event.respondWith(file(event.request));
  });
}
