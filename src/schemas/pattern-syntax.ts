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

/** Throws a SyntaxError for what cannot be said in JavaScript. */
export function toRegExp(pattern: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  // Rust nests classes, as in [[:alpha:]]. Their second "]" must not be taken for text.
  const mayNest = pattern.match(tokens)?.some((token) => /^\[(?:\\.|[^\\])*\[/s.test(token));
  const source = pattern.slice(prefix.length).replace(tokens, (token) => {
    if (token === "]" && !mayNest) return "\\]";
    if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
    if (token.startsWith("{,")) return `{0${token.slice(1)}`;
    return replacements[token] ?? (token.startsWith("[") ? plainHyphens(token) : token).replace(escapes, strictEscape);
  });
  return new RegExp(source, [...new Set(`${flags}u`)].join(""));
}

/** In [\w-.] the hyphen is text, since no range starts or ends at a class. */
const plainHyphens = (characterClass: string) =>
  characterClass.replace(/(-?\\[dsw]-?)|\\./gis, (part, beside) => beside?.replaceAll("-", "\\-") ?? part);

/** Unicode mode lets only a few marks be escaped. The others let any. */
function strictEscape(written: string): string {
  if (/^\\[-_ !"#%&',:;<=>@`~]$/.test(written)) return `\\x${written.charCodeAt(1).toString(16)}`;
  if (/^\\[^ -~]/.test(written)) return written.slice(1);
  return written.replace(/^\\x\{/, "\\u{").replace(/^(\\p)(\w)$/i, "$1{$2}");
}
