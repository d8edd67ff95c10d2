// The page registers this once for itself, and once more, under `push/<computer>/`, for each computer that notifies.

import { keepFiles } from './files';
import { showNotices } from './notices';

declare const self: ServiceWorkerGlobalScope;

const root = new URL('./', location.href).href;
const computer = /^push\/(\w+)\/$/.exec(self.registration.scope.slice(root.length))?.[1];

if (computer) showNotices(root, computer);
else keepFiles();
