import { hasCode } from "../../errors.js";
import type { Json } from "../../json/value.js";
import { Conflicts } from "../../memory/calls/conflicts.js";
import type { KeyQueue } from "../../memory/calls/key-queue.js";
import type { Connection } from "../../operations/connection.js";
import type { OutputOf } from "../../operations/table.js";

export type Updater<Value> = (current: Value | undefined) => Value | Promise<Value>;

/** Reads, calls `change`, and writes if nobody else did meanwhile; otherwise starts again. */
export async function update<Value = Json>(
  { connection, queue, agent }: { connection: Connection; queue: KeyQueue; agent: string | undefined },
  key: string,
  change: Updater<Value>,
): Promise<OutputOf<"write"> & { value: Value }> {
  const conflicts = new Conflicts(queue);
  try {
    for (;;) {
      const current = await connection.call("read", { key }, { agent }).catch((error) => {
        if (!hasCode(error, "not_found")) throw error;
      });
      const value = await change(current?.value as Value | undefined);
      const kept = current ? { schema: current.schema, version: current.version, keep_ttl: true } : {};
      try {
        const write = { key, value, if_revision: current?.revision ?? 0, ...kept };
        return { ...(await connection.call("write", write, { agent })), value };
      } catch (error) {
        // A conflict with no revision is the fleet refusing the record, which no retry changes.
        if (!hasCode(error, "conflict") || error.details.current_revision === undefined) throw error;
        if (!(await conflicts.waitAfter(key))) throw error;
      }
    }
  } finally {
    conflicts.end();
  }
}
