/** Safari ends a composition before its Enter, which then shows only by this key code. */
const IME_KEY_CODE = 229;

/** Whether a key belongs to an input method. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === IME_KEY_CODE;
