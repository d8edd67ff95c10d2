import { t } from '../index.svelte';
import { en } from './en';
import { zh } from './zh';

/** The texts of the agents' screens, in the language in use. They are fetched with those screens, and not with Home. */
export const ta = new Proxy(en, { get: (_, key: keyof typeof en) => (t.locale === 'en' ? en : zh)[key] });
