import { t } from '../index.svelte';
import { en } from './en';
import { zh } from './zh';

/** The texts of the gateway, in the language in use. */
export const tg = new Proxy(en, { get: (_, key: keyof typeof en) => (t.locale === 'en' ? en : zh)[key] });
