import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import type { SnapshotItem } from "../../storage/backend.js";
import { isUserKey } from "../../storage/key-space.js";
import { compactJson } from "../../storage/original/python-json.js";
import { formatTime } from "../../time/iso.js";

// An export is one JSON object a line: a header, agents, counters, entries by key, changes by revision, and an end.

export const FORMAT_NAME = "memory-sync export";
export const FORMAT_VERSION = 2;

/** A value comes last on its line, as the text that was stored, so that no number in it is respelled. */
export const VALUE_FIELD = ',"value":';

export const closingLine = (lines: number): string => `${JSON.stringify({ kind: "end", lines })}\n`;

/** For the store's own entries, which later calls trust. Users' values have none, so that they can be edited. */
export const checksumOf = (key: string, value: string): number =>
  process.getBuiltinModule("node:zlib").crc32(key + value);

export function lineOf(item: SnapshotItem): string {
  const facts = JSON.stringify(factsOf(item));
  if (!("key" in item) || item.value === null) return `${facts}\n`;
  const value = /[\r\n]/.test(item.value) ? compactJson(item.value) : item.value;
  if (facts.length + VALUE_FIELD.length + value.length > limits.exportLineCharacters) {
    const message = `The value of ${JSON.stringify(item.key.slice(0, 200))} is too large to be imported again. Use migrate.`;
    throw new MemorySyncError("too_large", message);
  }
  return `${facts.slice(0, -1)}${VALUE_FIELD}${value}}\n`;
}

const YEAR_10000 = 253_402_300_800_000;

/** memory_sync.py took any time, even one that expires past the years that ISO 8601 can spell. */
const timeOf = (ms: number) => (ms < YEAR_10000 ? formatTime(ms) : ms);

function factsOf(item: SnapshotItem): object {
  switch (item.kind) {
    case "header": {
      const { revision, floor, created } = item;
      const format = { format: FORMAT_NAME, version: FORMAT_VERSION };
      return { kind: "header", ...format, revision, log_after: floor, created: timeOf(created) };
    }
    case "tally": {
      const times = { first_seen: timeOf(item.firstSeen), last_active: timeOf(item.lastActive) };
      return { kind: "agent", agent_id: item.agent, write_count: item.writes, read_count: item.reads, ...times };
    }
    case "counter":
      return { kind: "counter", name: item.name, count: item.value };
    default: {
      const isQuiet = item.kind === "entry" && item.quiet;
      return {
        kind: isQuiet ? "index" : item.kind,
        op: item.kind === "change" ? item.op : undefined,
        key: item.key,
        revision: item.revision,
        agent_id: isQuiet ? undefined : item.agent,
        timestamp: isQuiet ? undefined : timeOf(item.time),
        expires_at: item.expiresAt === null ? undefined : timeOf(item.expiresAt),
        schema: item.type ?? undefined,
        value_hash: item.kind === "change" ? item.hash : undefined,
        checksum: isUserKey(item.key) || item.value === null ? undefined : checksumOf(item.key, item.value),
      };
    }
  }
}
