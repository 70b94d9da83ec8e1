import { removeFinished } from "../fleet/cleanup.js";
import { catchUp } from "../fleet/tasks/changes/due.js";
import { taskCounts } from "../fleet/tasks/entries/task-index.js";
import { taskStates } from "../fleet/tasks/task.js";
import type { Call } from "../memory/calls/call.js";
import { Place, placeOf } from "../memory/transfer/results.js";
import * as out from "../schemas/output.js";
import { formatTime } from "../time/iso.js";
import { AgentActivity, activityOf, currentSummary } from "./agents.js";
import { unreadCounts } from "./mail.js";
import { duration, noInput, operation } from "./operation.js";

const StoreFacts = out.extend(Place, { exists: out.boolean });

const storeFacts = ({ engine: { store } }: Call) => ({ ...placeOf(store.location), exists: store.exists });

export const upkeepOperations = {
  init: operation({
    summary: "Create the store now, or upgrade one that memory_sync.py wrote.",
    access: "admin",
    local: true,
    input: noInput,
    output: StoreFacts,
    async run(call) {
      await call.engine.store.init();
      return storeFacts(call);
    },
  }),

  stats: operation({
    summary: "Count keys, changes, tasks and each agent's reads and writes.",
    access: "read",
    input: noInput,
    output: out.extend(StoreFacts, {
      ...out.each(["revision", "size_bytes", "total_agents", "total_shared_keys", "total_events"], out.integer),
      last_change: out.nullable(out.time),
      now: out.time,
      tasks: out.object(out.each(taskStates, out.integer)),
      unacknowledged_mail: out.noted(out.record(out.integer), "By recipient"),
      agents: out.record(AgentActivity),
    }),
    async run(call) {
      await catchUp(call);
      const summary = await currentSummary(call);
      return {
        ...storeFacts(call),
        revision: summary.revision,
        size_bytes: summary.bytes,
        total_agents: summary.agents.length,
        total_shared_keys: summary.keys,
        total_events: summary.changes,
        last_change: summary.lastChange === null ? null : formatTime(summary.lastChange),
        now: formatTime(summary.now),
        tasks: taskCounts(summary.counters),
        unacknowledged_mail: await unreadCounts(call, summary),
        agents: Object.fromEntries(summary.agents.map((tally) => [tally.agent, activityOf(tally)])),
      };
    },
  }),

  cleanup: operation({
    summary: "Remove expired keys and, with older_than, finished tasks and acknowledged mail.",
    access: "admin",
    input: {
      type: "object",
      properties: { older_than: duration("Also remove tasks and mail that were finished this long ago") },
    },
    output: out.object(out.each(["removed", "tasks_removed", "messages_removed"], out.integer)),
    async run(call, { older_than }) {
      const removed = await call.engine.store.read((backend) => backend.sweep());
      const finished = older_than === undefined ? undefined : await removeFinished(call, older_than * 1000);
      return { removed, tasks_removed: finished?.tasks ?? 0, messages_removed: finished?.messages ?? 0 };
    },
  }),

  compact: operation({
    summary: "Give the store's unused space back to the disk.",
    access: "admin",
    input: noInput,
    output: out.extend(StoreFacts, { bytes_before: out.integer, bytes_after: out.integer }),
    async run(call) {
      const before = await currentSummary(call);
      await call.engine.store.read((backend) => backend.compact());
      return { ...storeFacts(call), bytes_before: before.bytes, bytes_after: (await currentSummary(call)).bytes };
    },
  }),
};
