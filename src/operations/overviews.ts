import { Activity, finishedOverTime } from "../fleet/tasks/views/finished-over-time.js";
import { graphAround, graphOfFleet, TaskGraph } from "../fleet/tasks/views/neighbourhood.js";
import { limit, name, operation, positiveDuration } from "./operation.js";

/** Views of the whole fleet whose cost does not grow with it. */
export const overviewOperations = {
  "task.activity": operation({
    summary: "Count the tasks that were completed, failed or cancelled in each recent period.",
    access: "read",
    input: {
      type: "object",
      properties: { span: positiveDuration("Seconds to look back (default: to the first finish, within 60 days)") },
    },
    output: Activity,
    run: (call, { span }) => finishedOverTime(call.engine.store, span),
  }),

  "task.graph": operation({
    summary: "List tasks that are linked by dependencies, starting from one task or from the open ones.",
    access: "read",
    positional: ["task_id"],
    input: {
      type: "object",
      properties: { task_id: name("Only tasks linked to this one"), limit: { ...limit(100), maximum: 1000 } },
    },
    output: TaskGraph,
    run: ({ engine: { store } }, { task_id, limit = 100 }) =>
      task_id === undefined ? graphOfFleet(store, limit) : graphAround(store, task_id, limit),
  }),
};
