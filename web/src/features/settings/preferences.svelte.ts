import { speak, type Language } from '../../i18n/index.svelte';
import { keep, recall } from '../../lib/storage';

const KEY = 'preferences';

interface Choices {
  theme: 'system' | 'light' | 'dark';
  language: 'system' | Language;
  /** xterm.js's screen reader mode slows output, and breaks some input methods. */
  spokenTerminal: boolean;
}

const choices = $state<Choices>({
  theme: 'system',
  language: 'system',
  spokenTerminal: false,
  ...recall<Partial<Choices>>(KEY),
});

/** The browser's own bars take the page's colour. */
function paintBars() {
  document
    .querySelector('meta[name=theme-color]')
    ?.setAttribute('content', getComputedStyle(document.body).backgroundColor);
}
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', paintBars);

/** How this browser shows the page. */
export const preferences = {
  get theme() {
    return choices.theme;
  },
  get language() {
    return choices.language;
  },
  get spokenTerminal() {
    return choices.spokenTerminal;
  },
  change(changes: Partial<Choices>) {
    keep(KEY, Object.assign(choices, changes));
    return this.apply();
  },
  async apply() {
    document.documentElement.dataset.theme = choices.theme;
    paintBars();
    const system = navigator.language.startsWith('zh') ? 'zh' : 'en';
    await speak(choices.language === 'system' ? system : choices.language);
  },
};
