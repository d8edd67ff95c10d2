import { t } from '../index.svelte';
import { en } from './en';
import { zh } from './zh';

/** The texts of search, plans, MCP, branches and the like. They are fetched with the first of those that is shown. */
export const te = new Proxy(en, { get: (_, key: keyof typeof en) => (t.locale === 'en' ? en : zh)[key] });
