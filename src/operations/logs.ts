import { appendToLog, readLog, TaskLog } from "../fleet/logs/task-log.js";
import * as out from "../schemas/output.js";
import { flag, integer, name, operation, text, wait } from "./operation.js";

const task_id = name("The task");

export const logOperations = {
  "task.log": operation({
    summary: "Show the end of what an attempt's program printed, while it runs or afterwards.",
    access: "read",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id"],
      properties: {
        task_id,
        attempt: integer("Default: the one under way, or else the last that printed anything", 1),
        after: integer("The cursor of an earlier reply about the same attempt", 0),
        wait,
      },
    },
    output: TaskLog,
    run: readLog,
  }),

  "task.capture": operation({
    summary: "Add a program's output to the log of an attempt that you claimed. Workers do this for you.",
    access: "agent",
    positional: ["task_id", "text"],
    input: {
      type: "object",
      required: ["task_id", "attempt", "text"],
      properties: {
        task_id,
        attempt: integer("The number that the claim returned", 1),
        text: text("What it printed"),
        omitted: integer("Characters that were left out before text", 0),
        end: flag("No more will come"),
      },
    },
    output: out.object({ cursor: out.integer }),
    run: appendToLog,
  }),
};
