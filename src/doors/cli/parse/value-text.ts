export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// An opening brace and a field name, or a bracket and a value: `{"a":1,}` and `[1, 2`, but not `[draft] notes`.
const startsLikeJson =
  /^\s*(?:\[\s*)*(?:\{\s*(?:$|["'“‘\\}]|\/[/*]|[\w$-]+\s*:)|\[\s*(?:$|["'“‘\\]|(?:-?[\d.]+|true|false|null|True|False|None|NaN)\s*(?:,|$)))/;

/** Text that is JSON, or was plainly meant to be. */
export const isMeantAsJson = (text: string): boolean => startsLikeJson.test(text) || isJson(text);

export const namesSource = (text: string): boolean => text === "-" || text.startsWith("@");

export const isPlainText = (text: string): boolean => !isMeantAsJson(text) && !namesSource(text);
