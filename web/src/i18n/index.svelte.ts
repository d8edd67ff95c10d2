import { en } from './en';

/** The languages that the page speaks. */
export type Language = 'en' | 'zh';

/** Every text, in the language in use. */
export const t = $state({ ...en });

/** Switches language. Only English is part of the first download. */
export async function speak(language: Language) {
  Object.assign(t, language === 'zh' ? (await import('./zh')).zh : en);
  document.documentElement.lang = t.locale;
}
