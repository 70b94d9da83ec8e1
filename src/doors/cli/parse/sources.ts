import { closeSync, openSync, readSync } from "node:fs";
import { resolvePath } from "../../../config/config-file.js";
import { MemorySyncError, messageOf } from "../../../errors.js";
import { limits } from "../../../limits.js";
import { decodeText } from "../../../text/decode.js";
import type { Terminal } from "../terminal.js";

export const nameOfSource = (file: string): string => (file === "-" ? "Standard input" : file);

/** The bytes of a file, or of standard input for `-`, a piece at a time. */
export async function* bytesOf(file: string, { cwd, stdin }: Terminal): AsyncGenerator<Uint8Array> {
  if (file === "-") {
    if (!stdin) throw new MemorySyncError("usage", "There is no standard input here. Name a file.");
    return yield* stdin();
  }
  let descriptor: number | undefined;
  try {
    descriptor = openSync(resolvePath(cwd, file), "r");
    for (;;) {
      const piece = Buffer.allocUnsafe(256 * 1024);
      const length = readSync(descriptor, piece);
      if (length === 0) return;
      yield piece.subarray(0, length);
    }
  } catch (error) {
    throw new MemorySyncError("usage", `Cannot read ${file}: ${messageOf(error)}.`, {}, { cause: error });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The text of `@FILE` or `-`. Reading stops at the limit, so a huge or endless source is refused at once. */
export async function readSource(source: string, terminal: Terminal): Promise<{ text: string; subject: string }> {
  const file = source.replace(/^@/, "");
  const subject = nameOfSource(file);
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of bytesOf(file, terminal)) {
    size += piece.length;
    if (size > limits.transactionBytes) {
      throw new MemorySyncError("too_large", `${subject} is over 64 MiB, the most that one call takes. Split it.`);
    }
    pieces.push(piece);
  }
  return { text: decodeText(Buffer.concat(pieces), subject), subject };
}
