import { t } from '../index.svelte';
import { en } from './en';
import { zh } from './zh';

/** The texts of dispatch, in the language in use. */
export const td = new Proxy(en, { get: (_, key: keyof typeof en) => (t.locale === 'en' ? en : zh)[key] });
