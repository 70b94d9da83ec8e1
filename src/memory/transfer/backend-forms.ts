import type { Snapshot, SnapshotItem } from "../../storage/backend.js";
import { compactJson } from "../../storage/original/python-json.js";

// The few things that a backend cannot keep are settled before the copy, so that verifying it can be exact.

/** A file store drops the whitespace in values, and would trim its log at the first write. */
export async function* forFile(snapshot: Snapshot, history: number, trimmed: { changes: number }): Snapshot {
  let floor = 0;
  for await (const page of snapshot) {
    const kept: SnapshotItem[] = [];
    for (const item of page) {
      if (item.kind === "header") {
        floor = Math.max(item.floor, item.revision - history);
        kept.push({ ...item, floor });
      } else if (item.kind === "change" && item.revision <= floor) trimmed.changes++;
      else kept.push("key" in item && item.value !== null ? { ...item, value: compactJson(item.value) } : item);
    }
    yield kept;
  }
}

/** PostgreSQL stores keep whole milliseconds. Only memory_sync.py recorded finer times. */
export async function* forPostgres(snapshot: Snapshot): Snapshot {
  for await (const page of snapshot) yield page.map(inWholeMilliseconds);
}

function inWholeMilliseconds(item: SnapshotItem): SnapshotItem {
  const { floor } = Math;
  switch (item.kind) {
    case "header":
      return { ...item, created: floor(item.created) };
    case "tally":
      return { ...item, firstSeen: floor(item.firstSeen), lastActive: floor(item.lastActive) };
    case "counter":
      return item;
    default:
      if (Number.isInteger(item.time) && Number.isInteger(item.expiresAt ?? 0)) return item;
      return { ...item, time: floor(item.time), expiresAt: item.expiresAt === null ? null : floor(item.expiresAt) };
  }
}
