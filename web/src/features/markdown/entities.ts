const ENTITY = /&(#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});/gi;

/** Text with `&amp;` and its kin as characters. Only the entity itself is ever parsed as HTML. */
export const decodeEntities = (text: string) =>
  text.replace(ENTITY, (entity) => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent);
