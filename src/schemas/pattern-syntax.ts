// A schema's pattern comes from JavaScript, Python or Rust. Here it becomes one of JavaScript's in Unicode mode.

/** An escape, a class, a count, the start of a named group or reference, or one character. */
const tokens = /\\(?:[pPux]\{[^}]*\}|[pP]\w|.)|\[(?:\\.|[^\]\\])*\]|\{(?:\d+,?\d*|,\d+)\}|\(\?P<|\(\?P=\w+\)|./gsu;
const escapes = /\\(?:[pPux]\{[^}]*\}|[pP]\w|.)/gsu;

const replacements: Record<string, string> = {
  "(?P<": "(?<",
  "\\A": "^",
  "\\Z": "$",
  "\\z": "$",
  "{": "\\{",
  "}": "\\}",
};

const WORD = String.raw`\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\u200c\u200d`;
const NOT_WORD = String.raw`\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}\p{Z}\p{C}`;

const SPACE = String.raw`\t-\r \x85\p{Z}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x84\x86-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\u{10ffff}`;

/** What these mean in Python and Rust, and here after a leading (?u). JavaScript's own are ASCII, or differ on line ends. */
const unicodeInClass: Record<string, string> = {
  "\\w": WORD,
  "\\W": NOT_WORD,
  "\\d": "\\p{Nd}",
  "\\D": "\\P{Nd}",
  "\\s": SPACE,
  "\\S": NOT_SPACE,
};
const unicodeAlone: Record<string, string> = {
  ...unicodeInClass,
  "\\w": `[${WORD}]`,
  "\\W": `[^${WORD}]`,
  "\\s": `[${SPACE}]`,
  "\\S": `[^${SPACE}]`,
  ".": "[^\\n]",
  "\\b": `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`,
  "\\B": `(?:(?<=[${WORD}])(?=[${WORD}])|(?<![${WORD}])(?![${WORD}]))`,
};
const leadingFlags = /^(?:\(\?[imsu]+\))*/;

/** The pattern as Python and Rust read it. One that means the same everywhere stays as it is. */
export const withUnicodeClasses = (pattern: string): string =>
  pattern.replace(tokens, inAnyScript) !== pattern ? `(?u)${pattern}` : pattern;

export const withAsciiClasses = (pattern: string): string =>
  pattern.replace(leadingFlags, (flags) => flags.replaceAll("u", "").replaceAll("(?)", ""));

/** Throws a SyntaxError for what cannot be said in JavaScript. */
export function toRegExp(pattern: string): RegExp {
  const [prefix = ""] = leadingFlags.exec(pattern) ?? [];
  const flags = prefix.replace(/\W/g, "");
  // Rust nests classes, as in [[:alpha:]]. Their second "]" must not be taken for text.
  const mayNest = pattern.match(tokens)?.some((token) => /^\[(?:\\.|[^\\])*\[/s.test(token));
  const source = pattern.slice(prefix.length).replace(tokens, (token) => {
    if (token === "]" && !mayNest) return "\\]";
    if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
    if (token.startsWith("{,")) return `{0${token.slice(1)}`;
    return replacements[token] ?? (token.startsWith("[") ? plainHyphens(token) : token).replace(escapes, strictEscape);
  });
  return new RegExp(
    flags.includes("u")
      ? source.replace(tokens, (token) => (token === "." && flags.includes("s") ? token : inAnyScript(token)))
      : source,
    [...new Set(`${flags}u`)].join(""),
  );
}

const inAnyScript = (token: string) =>
  token.startsWith("[")
    ? token.replace(escapes, (each) => unicodeInClass[each] ?? each)
    : (unicodeAlone[token] ?? token);

/** In [\w-.] the hyphen is text, since no range starts or ends at a class. */
const plainHyphens = (characterClass: string) =>
  characterClass.replace(/(-?\\[dsw]-?)|\\./gis, (part, beside) => beside?.replaceAll("-", "\\-") ?? part);

/** Unicode mode lets only a few marks be escaped. The others let any. */
function strictEscape(written: string): string {
  if (/^\\[-_ !"#%&',:;<=>@`~]$/.test(written)) return `\\x${written.charCodeAt(1).toString(16)}`;
  if (/^\\[^ -~]/.test(written)) return written.slice(1);
  return written.replace(/^\\x\{/, "\\u{").replace(/^(\\p)(\w)$/i, "$1{$2}");
}
