import type { Engine } from "../../../memory/calls/engine.js";
import { keyPart } from "../../../storage/key-space.js";
import { type IndexRow, indexKeys, indexRow, type Lane } from "../entries/task-index.js";

const heldLanes: Lane[] = ["in_progress", "reviewing", "blocked"];

/** A role's lane also lists what its other members hold. Looking stops here, so that time stays flat. */
const MOST_LOOKED_AT = 1000;

/** Up to `count` tasks that an agent holds. With `more`, it may hold others. */
export async function heldBy({ store, roster }: Engine, agent: string, count: number) {
  async function inLane(lane: Lane, name: string): Promise<{ rows: IndexRow[]; more: boolean }> {
    // From the end, where the leases that are still running are.
    const range = { ...indexKeys.range(lane, keyPart(name)), reverse: lane !== "blocked" };
    for (let limit = count + 1; ; limit = MOST_LOOKED_AT) {
      const { entries, more } = await store.scan({ ...range, limit });
      const rows = entries.map(indexRow).filter(({ holder }) => holder === agent);
      if (!more || rows.length > count || limit === MOST_LOOKED_AT) return { rows, more };
    }
  }
  const names = await roster.namesOf(agent);
  const lanes = await Promise.all(heldLanes.flatMap((lane) => names.map((name) => inLane(lane, name))));
  const ids = lanes.flatMap(({ rows }) => rows.map(({ id }) => id));
  return { ids: ids.slice(0, count), more: ids.length > count || lanes.some(({ more }) => more) };
}
