import { hasCode, MemorySyncError } from "../errors.js";
import { ChangeView, changeKinds, presentChange, rangeOfKind } from "../fleet/change-feed.js";
import { waitFor } from "../memory/calls/wait.js";
import { checkReadableKey } from "../memory/keys/names.js";
import { userRange } from "../memory/keys/read-keys.js";
import * as out from "../schemas/output.js";
import type { ChangePage } from "../storage/backend.js";
import { flag, integer, limit, operation, text, wait } from "./operation.js";

function refuseCursorPast(revision: number, cursor: number, floor: number): void {
  if (cursor <= revision) return;
  const message = `The store is at revision ${revision}, so cursor ${cursor} is from another store. Start again without it.`;
  throw new MemorySyncError("not_found", message, { oldest_cursor: floor });
}

export const changeOperations = {
  history: operation({
    summary: "List a key's past values, newest first, as far back as the log goes.",
    access: "read",
    positional: ["key"],
    input: {
      type: "object",
      required: ["key"],
      properties: { key: text("The key"), limit: limit(100), cursor: integer("From the page before", 1) },
    },
    output: out.object({ changes: out.array(ChangeView), cursor: out.nullable(out.integer) }),
    async run(call, { key, limit = 100, cursor }) {
      checkReadableKey(key);
      const query = cursor === undefined ? { limit: limit + 1 } : { limit: limit + 1, before: cursor };
      const page = await call.engine.store.read((backend) => backend.history(key, query));
      const changes = page.changes.slice(0, limit).map((change) => presentChange(call, change) as ChangeView);
      const more = page.more || page.changes.length > limit;
      return { changes, cursor: more ? (changes.at(-1)?.revision ?? null) : null };
    },
  }),

  changes: operation({
    summary: "List changes in commit order. Pass the cursor back as after, and none is missed.",
    access: "read",
    input: {
      type: "object",
      properties: {
        after: integer("A cursor or revision (default: the start of the log)", 0),
        from_now: flag("In place of after: only changes from now on"),
        prefix: text("Only changes to keys that start with this"),
        kind: { type: "string", enum: changeKinds, description: "Only changes of this kind" },
        limit: limit(1000),
        wait,
      },
    },
    output: out.object({ changes: out.array(ChangeView), cursor: out.integer, more: out.boolean }),
    async run(call, { after, from_now, prefix, kind, limit = 1000, wait = 0 }) {
      if (from_now && after !== undefined) throw new MemorySyncError("usage", "Give after or from_now, not both.");
      if (prefix !== undefined && kind !== undefined && kind !== "key") {
        throw new MemorySyncError("usage", `prefix selects keys, so it cannot go with kind "${kind}".`);
      }
      const { store } = call.engine;
      const range = prefix !== undefined || kind === "key" ? userRange(prefix) : kind && rangeOfKind(kind);
      const head = await store.head();
      let cursor = after ?? (from_now ? head.revision : head.floor);
      refuseCursorPast(head.revision, cursor, head.floor);
      let more = false;
      let isAtStart = after === undefined && !from_now;
      const nextPage = async (): Promise<ChangePage> => {
        try {
          return await store.read((backend) => backend.changes({ after: cursor, limit, ...range }));
        } catch (error) {
          // The start of the log moves as writers trim it, and a caller that gave no cursor has missed nothing.
          if (!isAtStart || !hasCode(error, "not_found") || error.details.oldest_cursor === undefined) throw error;
          cursor = error.details.oldest_cursor;
          return nextPage();
        }
      };
      const probe = async () => {
        do {
          const page = await nextPage();
          // The store may have been made anew during the wait.
          refuseCursorPast(page.cursor, cursor, 0);
          ({ cursor, more } = page);
          isAtStart = false;
          const changes = page.changes.flatMap((change) => presentChange(call, change, kind) ?? []);
          if (changes.length > 0) return changes;
        } while (more);
        return undefined;
      };
      const changes = await waitFor(call, wait, probe);
      return { changes: changes ?? [], cursor, more };
    },
  }),
};
