import type { CallOptions } from "../../memory/calls/call.js";
import { KeyQueue } from "../../memory/calls/key-queue.js";
import { checkAgentName } from "../../memory/keys/names.js";
import type { Connection } from "../../operations/connection.js";
import { operationList } from "../../operations/table.js";
import type { AgentMemory, Memory } from "./api.js";
import { connect, type OpenOptions } from "./connect.js";
import { addTypedRecords } from "./typed-records.js";
import { type Updater, update } from "./update.js";
import { type WatchOptions, watch } from "./watch.js";

/** Opens a store, found as the command finds it unless the options name one. Only a write creates it. */
export async function openMemory(options: OpenOptions = {}): Promise<Memory> {
  const connection = await connect(options, { cwd: process.cwd(), env: process.env });
  try {
    // So that a damaged or unreachable store is reported here and not by some later call.
    await (connection.engine?.store.head() ?? connection.call("changes", { from_now: true }));
  } catch (error) {
    await connection.close();
    throw error;
  }
  const queue = new KeyQueue();
  const close = () => connection.close();
  return {
    ...methodsFor(connection, queue, undefined),
    as(agent) {
      checkAgentName(agent);
      return methodsFor(connection, queue, agent);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

function methodsFor(connection: Connection, queue: KeyQueue, agent: string | undefined): AgentMemory {
  const asAgent = { agent };
  const methods: Record<string, unknown> = {
    update: (key: string, change: Updater<unknown>) => update({ connection, queue, agent }, key, change),
    watch: (options?: WatchOptions) => watch(connection, agent, options),
  };
  for (const [name] of operationList) {
    const method = (input = {}, options?: CallOptions) =>
      connection.call(name, input, options ? { ...options, agent } : asAgent);
    const [group, verb] = name.split(".") as [string, string?];
    methods[group] = verb === undefined ? method : { ...(methods[group] as object), [verb]: method };
  }
  addTypedRecords(methods);
  return methods as unknown as AgentMemory;
}
