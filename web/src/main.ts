import './ui/theme.css';
import { mount } from 'svelte';
import App from './app/App.svelte';
import { followViewport } from './app/viewport';
import { entry } from './features/computers/entry.svelte';
import { followNotifications } from './features/notifications/follow.svelte';
import { preferences } from './features/settings/preferences.svelte';

followViewport();
entry.followLinks();
followNotifications();
void preferences.apply().finally(() => mount(App, { target: document.body }));

if (import.meta.env.PROD && 'serviceWorker' in navigator) {
  // Without the worker the page only loses its offline start.
  addEventListener('load', () => void navigator.serviceWorker.register('./sw.js').catch(console.warn));
}
