import { join } from "node:path";
import type { ListedKey } from "../memory/keys/read-keys.js";
import { STORE_FILES } from "../storage/location.js";
import { formatLocalTime, parseTime } from "../time/iso.js";
import type { OutputOf } from "./table.js";

// Outputs as memory_sync.py gave them, for its flags and for its routes.

export const pythonTypes: Record<ListedKey["value_type"], string> = {
  object: "dict",
  array: "list",
  string: "str",
  integer: "int",
  number: "float",
  boolean: "bool",
  null: "NoneType",
};

export const instantOf = (time: string | null): number => parseTime(time ?? "") ?? 0;

/** Local and with no zone, because Python refuses to compare a time that has one with `datetime.now()`. */
export const originalTime = (time: string | null): string | null => time && formatLocalTime(instantOf(time));

/** `folder` is the store's as it is to be shown, if at all. */
export function originalStats(stats: OutputOf<"stats">, folder: string | undefined) {
  const { backend, total_agents, total_shared_keys, total_events } = stats;
  const agents = Object.entries(stats.agents)
    .sort(([, a], [, b]) => instantOf(a.first_seen) - instantOf(b.first_seen))
    .map(([agent, { write_count, read_count, last_active, first_seen }]) => {
      const times = { last_active: originalTime(last_active), first_seen: originalTime(first_seen) };
      return [agent, { write_count, read_count, ...times }] as const;
    });
  const total_operations = agents.reduce((sum, [, { write_count }]) => sum + write_count, 0);
  return {
    backend,
    ...(backend === "sqlite" && folder !== undefined && { db_path: join(folder, STORE_FILES.sqlite) }),
    total_agents,
    total_shared_keys,
    total_events,
    metadata: {
      last_sync: originalTime(stats.last_change),
      ...(backend === "file" && { agent_count: total_agents, total_operations }),
    },
    agents: Object.fromEntries(agents),
    ...(backend === "sqlite" && { db_size_bytes: stats.size_bytes }),
  };
}
