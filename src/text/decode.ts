import { readFileSync } from "node:fs";
import { MemorySyncError, messageOf } from "../errors.js";

const decoders: Record<string, InstanceType<typeof TextDecoder>> = {};

/** Bytes as text: UTF-8, or UTF-16 with a byte order mark, as PowerShell saves files. Nothing is guessed. */
export function decodeText(bytes: Uint8Array, subject: string): string {
  try {
    const encoding = encodingOf(bytes);
    decoders[encoding] ??= new TextDecoder(encoding, { fatal: true });
    return decoders[encoding].decode(bytes);
  } catch {
    throw new MemorySyncError("invalid", `${subject} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new MemorySyncError("usage", `Cannot read ${path}: ${messageOf(error)}`, {}, { cause: error });
  }
}
