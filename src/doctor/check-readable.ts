import { setImmediate } from "node:timers/promises";
import { presentChange } from "../fleet/change-feed.js";
import { indexKeys, indexRow } from "../fleet/tasks/entries/task-index.js";
import { parseJson } from "../json/parse.js";
import { show } from "../schemas/issues.js";
import type { Entry } from "../storage/backend.js";
import { isUserKey, RESERVED } from "../storage/key-space.js";
import { type CheckContext, type Finding, MOST_LISTED, restoreCommand } from "./finding.js";

/** A backend's own check does not look inside values, where one changed byte can break a task or a message. */
export async function checkReadable({ call }: CheckContext): Promise<Finding[]> {
  const { store } = call.engine;
  const findings: Finding[] = [];
  const read = (entry: Entry) =>
    indexKeys.has(entry.key)
      ? indexRow(entry)
      : (presentChange(call, { ...entry, op: "write" }) ?? parseJson(entry.value));
  for await (const page of store.pages({ start: RESERVED })) {
    for (const entry of page) {
      try {
        read(entry);
      } catch {
        const name = isUserKey(entry.key)
          ? show(entry.key)
          : `the store's own entry ${show(entry.key.split(RESERVED).join(" ").trim())}`;
        const message = `The value of ${name} cannot be read, so the store is damaged.`;
        if (findings.push({ severity: "problem", check: "integrity", message, fix: restoreCommand }) === MOST_LISTED)
          return findings;
      }
    }
    await setImmediate();
    call.signal?.throwIfAborted();
  }
  return findings;
}
