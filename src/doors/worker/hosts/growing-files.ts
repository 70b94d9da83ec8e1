import { closeSync, openSync, readSync } from "node:fs";
import { LineSplitter } from "./line-splitter.js";

/** Gives a function that reads what has been added to the files since it was last called. */
export function followFiles(files: () => string[], onLine: (line: string) => void): () => void {
  const followed = new Map<string, { offset: number; lines: LineSplitter }>();
  const buffer = Buffer.alloc(65_536);
  return () => {
    for (const file of files()) {
      const place = followed.get(file) ?? { offset: 0, lines: new LineSplitter(onLine) };
      followed.set(file, place);
      const descriptor = openSync(file, "r");
      try {
        for (let length = -1; length !== 0; place.offset += length) {
          length = readSync(descriptor, buffer, 0, buffer.length, place.offset);
          // Only figures are read from these lines, so a character that is cut in two does no harm.
          place.lines.write(buffer.toString("utf8", 0, length));
        }
      } finally {
        closeSync(descriptor);
      }
    }
  };
}
