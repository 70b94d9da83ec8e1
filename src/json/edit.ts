import { applyEdits, type JSONPath, modify } from "jsonc-parser";

/** As `JSON.stringify` lays a value out, but with each list of strings on one line. */
export const layOut = (value: unknown, indent = "  "): string =>
  JSON.stringify(value, null, indent).replace(/\[\n(?:\s*"(?:[^"\\]|\\.)*",?\n)+\s*\]/g, (list) =>
    list.replace(/,\n\s*/g, ", ").replace(/\n\s*/g, ""),
  );

/** Sets one value, or with `undefined` removes it, and keeps the rest as written. An index of -1 appends. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol };
  // The library would put each item of a list on a line of its own, so it only makes room.
  const room = crypto.randomUUID();
  const edited = applyEdits(text, modify(text, path, value === undefined ? undefined : room, { formattingOptions }));
  return edited.replace(new RegExp(`^([ \\t]*)(.*)"${room}"`, "m"), (_, margin, start) => {
    return margin + start + layOut(value, indent).replaceAll("\n", eol + margin);
  });
}
