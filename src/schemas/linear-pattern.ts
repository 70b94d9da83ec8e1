import { RE2JS } from "re2js";

/** What JavaScript's \s takes, and all else. RE2's own is ASCII. */
const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const EVERYTHING = String.raw`\x00-\x{10ffff}`;

const outsideClass: Record<string, string> = {
  "\\s": `[${SPACE}]`,
  "\\S": `[${NOT_SPACE}]`,
  ".": String.raw`[^\n\r\x{2028}\x{2029}]`,
  "[]": `[^${EVERYTHING}]`,
  "[^]": `[${EVERYTHING}]`,
};
const insideClass: Record<string, string> = { "\\s": SPACE, "\\S": NOT_SPACE, "\\b": "\\x08", "[": "\\[" };

/**
 * A test that gives the verdicts of `pattern` in time that is linear in the text, where JavaScript's own can take
 * years. Undefined for what RE2 cannot do: lookarounds, backreferences and counts over 1,000.
 */
export function linearTest({ source, flags }: RegExp): ((text: string) => boolean) | undefined {
  const translated = source
    .replace(/\\u(?:\{\w+\}|d[89ab]\w\w\\ud[c-f]\w\w|\w{4})|\\./gis, hexEscape)
    .replace(/\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])[^>]*>|\./gs, (token) => {
      if (token === "." && flags.includes("s")) return token;
      if (token.startsWith("(")) return "(?:";
      if (!token.startsWith("[")) return outsideClass[token] ?? token;
      return outsideClass[token] ?? `[${token.slice(1).replace(/\\.|\[/gs, (part) => insideClass[part] ?? part)}`;
    });
  // RE2 would read \12 as an octal character, and {01} as text.
  if (/\\[1-9]|(?<!\\x)\{(\d+,)?0\d/.test(translated)) return undefined;
  try {
    const compiled = RE2JS.compile(`(?${flags.replace("u", "")}:${translated})`);
    return (text) => compiled.test(text);
  } catch {
    return undefined;
  }
}

function hexEscape(written: string): string {
  if (!written.startsWith("\\u")) return written;
  const code = written[2] === "{" ? written.slice(3, -1) : JSON.parse(`"${written}"`).codePointAt(0).toString(16);
  return `\\x{${code}}`;
}
