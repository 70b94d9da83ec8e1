import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { decodeText, encodingOf, readBytes } from "./decode.js";

export interface EditableFile {
  /** Null if there is no such file. */
  text: string | null;
  /** In place, with the encoding and the byte order mark that it had. */
  write(text: string): void;
}

/** A file of the user's, of which we change a part. */
export function editableFile(path: string): EditableFile {
  const bytes = existsSync(path) ? readBytes(path) : undefined;
  const encoding = encodingOf(bytes ?? new Uint8Array());
  const mark = encoding !== "utf-8" || bytes?.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "";
  return {
    text: bytes ? decodeText(bytes, path) : null,
    write(text) {
      const encoded = Buffer.from(mark + text, encoding === "utf-8" ? "utf8" : "utf16le");
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, encoding === "utf-16be" ? encoded.swap16() : encoded);
    },
  };
}
