/**
 * Control characters and whatever else shows as nothing, such as the tag characters that can hide a sentence.
 * The joiners and the usual variation selectors stay, as they are part of spelling and of emoji.
 */
export const invisible = /(?![ -~\u200c\u200d]|[\ufe00-\ufe0f])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]/gu;

/** As JSON would escape it. */
export const escaped = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The same JSON value, given compact JSON text. */
export const visibleJson = (json: string): string => json.replace(invisible, escaped);

/** Text as JSON on one line, so that it cannot pass for the words around it. */
export const quote = (text: string): string => visibleJson(JSON.stringify(text));
