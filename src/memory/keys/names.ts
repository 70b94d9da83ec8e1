import { invalid, MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { BROADCAST } from "../../schemas/records.js";
import { isPrintable, isUserKey } from "../../storage/key-space.js";

const isLongerThan = (text: string, bytes: number) => text.length * 3 > bytes && Buffer.byteLength(text) > bytes;

function refuse(path: string, problem: string, text: string): never {
  const received = JSON.stringify(text.slice(0, 80));
  throw invalid(`The ${path} cannot be used`, [{ path, message: `The ${path} ${received} ${problem}.`, received }]);
}

function checkName(path: string, text: string, bytes: number): void {
  if (isLongerThan(text, bytes)) {
    const message = `The ${path} is ${Buffer.byteLength(text)} bytes; the limit is ${bytes}. Use a shorter one.`;
    throw new MemorySyncError("too_large", message);
  }
  if (text === "") refuse(path, "is empty", text);
  if (!isPrintable(text)) refuse(path, "holds a control character or half of a surrogate pair; remove it", text);
}

/** For a key that is about to be written. */
export const checkNewKey = (key: string): void => checkName("key", key, limits.keyBytes);

/** Looser than `checkNewKey`, because `memory_sync.py` took any key and those must stay readable. */
export const isReadableKey = (key: string): boolean => isUserKey(key) && !key.includes("\0") && key.isWellFormed();

export function checkReadableKey(key: string): void {
  if (!isReadableKey(key)) checkNewKey(key);
}

export function checkAgentName(agent: unknown): asserts agent is string {
  if (typeof agent !== "string") refuse("agent", "is not text", String(agent));
  checkName("agent", agent, limits.agentBytes);
  if (agent === BROADCAST) refuse("agent", "stands for every agent; choose another name", agent);
}
