/**
 * Reserved keys start with this character and join their parts with it. New user keys hold no control
 * characters, so they cannot reach a reserved one, and it sorts below every character a part can hold.
 */
export const RESERVED = "\u0001";

/** User keys are every key from here up. */
export const FIRST_USER_KEY = "\u0002";

export const isUserKey = (key: string): boolean => key.charCodeAt(0) !== 1;

/** The range of the keys that start with `prefix`. */
export function prefixRange(prefix: string): { start: string; end: string | undefined } {
  const points = Array.from(prefix, (character) => character.codePointAt(0) as number);
  while (points.at(-1) === 0x10ffff) points.pop();
  const last = points.pop();
  if (last === undefined) return { start: prefix, end: undefined };
  return { start: prefix, end: String.fromCodePoint(...points, last === 0xd7ff ? 0xe000 : last + 1) };
}

/** The least key that sorts after `key`; no key holds a NUL. */
export const keyAfter = (key: string): string => `${key}\u0001`;

/** Orders text by its UTF-8 bytes. `<` orders by UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function compareKeys(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let at = 0; at < length; at++) {
    const x = a.charCodeAt(at);
    const y = b.charCodeAt(at);
    if (x !== y) return x < 0xd800 || y < 0xd800 ? x - y : surrogatesLast(x) - surrogatesLast(y);
  }
  return a.length - b.length;
}

const surrogatesLast = (unit: number) => (unit >= 0xe000 ? unit - 0x800 : unit + 0x2000);

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters being looked for
const controlCharacter = /[\u0000-\u001f\u007f]/;

export const isPrintable = (text: string): boolean => !controlCharacter.test(text) && text.isWellFormed();

/** Any text as one part of a reserved key. Long or unprintable text is hashed, which keeps keys short. */
export function keyPart(text: string): string {
  if (text.length <= 128 && text[0] !== "#" && isPrintable(text)) return text;
  const { createHash } = process.getBuiltinModule("node:crypto");
  return `#${createHash("sha256").update(text, "utf16le").digest("base64url")}`;
}

/** A named reserved range, such as that of tasks. Parts that callers chose go through `keyPart` first. */
export class KeySpace {
  readonly prefix: string;

  constructor(name: string) {
    this.prefix = `${RESERVED}${name}${RESERVED}`;
  }

  key(...parts: string[]): string {
    return this.prefix + (parts.length === 1 ? parts[0] : parts.join(RESERVED));
  }

  /** The keys that continue after these parts. */
  range(...parts: string[]): { start: string; end: string } {
    const start = parts.length === 0 ? this.prefix : this.key(...parts) + RESERVED;
    return { start, end: start.slice(0, -1) + FIRST_USER_KEY };
  }

  has(key: string): boolean {
    return key.startsWith(this.prefix);
  }

  partsOf(key: string): string[] {
    return key.slice(this.prefix.length).split(RESERVED);
  }
}
