import { unprintable } from "../../../text/shell-words.js";

const escaped = (character: string) =>
  character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text for one line or cell: a line break in it cannot pass for the next row. */
export const safeLine = (text: string): string =>
  text.replace(unprintable, (found) => (found === "\t" ? " " : escaped(found)));

/** Keeps line breaks and tabs, and shows every other control character as an escape. */
export const safeLines = (text: string): string =>
  text
    .replaceAll("\r\n", "\n")
    .replace(unprintable, (found) => (found === "\n" || found === "\t" ? found : escaped(found)));

/** The same JSON value: a raw carriage return can only be white space, and the rest can only be in strings. */
export const safeJson = (json: string): string => safeLines(json.replaceAll("\r", ""));
