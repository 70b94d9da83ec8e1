import { escaped, replaceInvisible } from "../../../text/invisible.js";

/** Text for one line or cell: a line break in it cannot pass for the next row. */
export const safeLine = (text: string): string =>
  replaceInvisible(text, (found) => (found === "\t" ? " " : found === "\n" ? "\\n" : escaped(found)));

/** Keeps line breaks and tabs, and shows every other invisible character as an escape. */
export const safeLines = (text: string): string =>
  replaceInvisible(text.replaceAll("\r\n", "\n"), (found) =>
    found === "\n" || found === "\t" ? found : escaped(found),
  );

/** The same JSON value: a raw carriage return can only be white space, and the rest can only be in strings. */
export const safeJson = (json: string): string => safeLines(json.replaceAll("\r", ""));
