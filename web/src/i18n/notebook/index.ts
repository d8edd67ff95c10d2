import { t } from '../index.svelte';
import { en } from './en';
import { zh } from './zh';

/** The texts of the notebook and its artifacts, in the language in use. */
export const tn = new Proxy(en, { get: (_, key: keyof typeof en) => (t.locale === 'en' ? en : zh)[key] });
