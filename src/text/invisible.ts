/**
 * Control characters and whatever else shows as nothing, such as the tag characters that can hide a sentence.
 * The joiners and the usual variation selectors stay, as they are part of spelling and of emoji.
 */
const INVISIBLE = String.raw`(?![ -~\u200c\u200d]|[\ufe00-\ufe0f])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]`;
let invisible: RegExp | undefined;

export function replaceInvisible(text: string, replacement: (character: string) => string): string {
  // Building Unicode classes takes a millisecond, which most commands can do without.
  if (!/[^\t\n -~]/.test(text)) return text.replace(/[\t\n]/g, replacement);
  invisible ??= new RegExp(INVISIBLE, "gu");
  return text.replace(invisible, replacement);
}

/** As JSON would escape it. */
export const escaped = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The same JSON value, given compact JSON text. */
export const visibleJson = (json: string): string => replaceInvisible(json, escaped);

/** Text as JSON on one line, so that it cannot pass for the words around it. */
export const quote = (text: string): string => visibleJson(JSON.stringify(text));
