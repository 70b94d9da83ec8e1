import { MemorySyncError } from "../../../errors.js";
import { flag, name } from "../../../operations/operation.js";
import { Invocation } from "../invocation.js";

export const hookInput = {
  type: "object",
  required: ["project"],
  properties: {
    project: name("Do nothing outside this folder"),
    url_from_env: flag("The store is the one in MEMORY_SYNC_URL, and no other"),
  },
} as const;

/** The same invocation, with the URL that was kept off its command line. */
export function withUrl(invocation: Invocation, isInEnvironment = false): Invocation {
  if (!isInEnvironment) return invocation;
  const { terminal, flags } = invocation;
  const url = terminal.env.MEMORY_SYNC_URL;
  if (!url) throw new MemorySyncError("usage", "Set MEMORY_SYNC_URL to the store's URL before you start the host.");
  return new Invocation(terminal, { ...flags, url });
}
