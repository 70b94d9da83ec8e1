import { MemorySyncError } from "../errors.js";
import { encodingOf } from "./decode.js";

export type Pieces = AsyncIterable<Uint8Array | string>;

/**
 * The lines of a stream, decoded as `decodeText` does, in batches as they arrive. `isLast` marks a final line that no
 * line break ended. A line longer than `longest` ends the reading at once.
 */
export async function* linesOf(
  pieces: Pieces,
  subject: string,
  longest: number,
): AsyncGenerator<{ lines: string[]; isLast: boolean }> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let start: Uint8Array = new Uint8Array();
  let unfinished = "";
  let count = 0;
  const refusal = (code: "invalid" | "too_large", ahead: number, problem: string) =>
    new MemorySyncError(code, `${subject}, line ${count + ahead + 1}: ${problem}.`);
  const decode = (piece: Uint8Array) => {
    // A byte order mark may itself arrive in pieces.
    if (!decoder) start = Buffer.concat([start, piece]);
    if (start.length < 2) return "";
    const bytes = decoder ? piece : start;
    decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
    try {
      return decoder.decode(bytes, { stream: true });
    } catch {
      // From the second character, since the first may have begun in the piece before.
      const lenient = new TextDecoder(decoder.encoding).decode(bytes).replace(/^\ufffd{1,3}/, "");
      const ahead = lenient.slice(0, Math.max(0, lenient.indexOf("\ufffd"))).split("\n").length - 1;
      throw refusal("invalid", ahead, "it is not UTF-8 text. Save it as UTF-8, or unpack it if it is compressed");
    }
  };
  for await (const piece of pieces) {
    const lines = (typeof piece === "string" ? piece : decode(piece)).split("\n");
    lines[0] = unfinished + lines[0];
    const tooLong = lines.findIndex((line) => line.length > longest);
    if (tooLong >= 0) throw refusal("too_large", tooLong, `it is over ${longest} characters long`);
    unfinished = lines.pop() as string;
    count += lines.length;
    if (lines.length > 0) yield { lines, isLast: false };
  }
  try {
    unfinished += decoder ? decoder.decode() : new TextDecoder("utf-8", { fatal: true }).decode(start);
  } catch {
    throw refusal("invalid", 0, "it is not UTF-8 text, or is cut off inside a character");
  }
  if (unfinished !== "") yield { lines: [unfinished], isLast: true };
}
