import { createHash } from "node:crypto";
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import type { Backend, BackendName, Snapshot, SnapshotItem } from "../../storage/backend.js";
import type { Call } from "../calls/call.js";
import { forFile, forPostgres } from "./backend-forms.js";
import { withProgress } from "./progress.js";
import type { Loaded } from "./results.js";

/** Fills an empty store, reads it all back, and commits only if that is what went in. */
export async function verifiedLoad(
  call: Call,
  snapshot: Snapshot,
  target: { backend: Backend; name: BackendName },
  total?: number,
  beforeCommit?: () => Promise<void>,
): Promise<Loaded> {
  const trimmed = { changes: 0 };
  const sent = new Digest();
  let rows = total;
  const onProgress: Call["onProgress"] = (progress) => {
    rows = progress.done;
    call.onProgress?.(progress);
  };
  let pages = withProgress(snapshot, { signal: call.signal, onProgress }, "copy", total);
  if (target.name === "file") pages = forFile(pages, call.engine.settings.history ?? limits.history.file, trimmed);
  if (target.name === "postgres") pages = forPostgres(pages);

  await target.backend.load(sent.passing(pages), async (loaded) => {
    const found = new Digest();
    for await (const page of withProgress(loaded, call, "verify", (rows ?? 0) - trimmed.changes)) found.add(page);
    if (found.value() !== sent.value()) {
      throw new MemorySyncError("corrupt", "The copy did not read back as it was written, and was undone.");
    }
    await beforeCommit?.();
  });
  const { keys, changes, revision } = await target.backend.summary();
  return { keys, changes, changes_trimmed: trimmed.changes, revision };
}

/** A hash of every field of every item, in order. It does not depend on where pages end. */
class Digest {
  private readonly hash = createHash("sha256");

  add(page: readonly SnapshotItem[]): void {
    let text = "";
    for (const item of page) text += textOf(item);
    this.hash.update(text);
  }

  async *passing(snapshot: Snapshot): Snapshot {
    for await (const page of snapshot) {
      this.add(page);
      yield page;
    }
  }

  value(): string {
    return this.hash.digest("hex");
  }
}

function textOf(item: SnapshotItem): string {
  switch (item.kind) {
    case "header":
      return JSON.stringify([item.kind, item.revision, item.floor, item.created]);
    case "tally":
      return JSON.stringify([item.kind, item.agent, item.writes, item.reads, item.firstSeen, item.lastActive]);
    case "counter":
      return JSON.stringify([item.kind, item.name, item.value]);
    default: {
      const { key, revision, agent, time, expiresAt, type, value } = item;
      const own = item.kind === "entry" ? item.quiet : [item.op, item.hash];
      return JSON.stringify([own, key, revision, agent, time, expiresAt, type, value?.length]) + (value ?? "");
    }
  }
}
