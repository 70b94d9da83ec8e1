// What every contender is asked to do.
import { callsPerSecond, repeat } from "../harness/timing.mjs";

export const KEYS = 1000;

export const assignment = (task_id) => ({
  task_id,
  assigned_by: "coordinator",
  assigned_to: "research",
  priority: "high",
  title: "Research ClawHub trends",
  description: "Analyze current marketplace",
  context_keys: [],
  deadline: null,
  dependencies: [],
});

export const record = (taskId = "t001") => ({ type: "task_assignment", version: 1, data: assignment(taskId) });

export const keyOf = (number) => `current_task_${number % KEYS}`;

export function checkRead(value) {
  if (value.data.task_id !== "t001") throw new Error(`A read gave ${JSON.stringify(value)}.`);
}

/** Fills a store through `write(key, value)`, and makes a contender of one kind of call on it. */
export async function keyValueContender({ action, inFlight = 1 }, { write, read, close }) {
  await repeat(KEYS, 64, (number) => write(keyOf(number), record()));
  const calls = {
    write: (number) => write(keyOf(number), record()),
    insert: (number) => write(`new_task_${number}`, record(`task-${number}`)),
    own: (number) => write(`${process.pid}/${keyOf(number)}`, record()),
    read: async (number) => checkRead(await read(keyOf(number))),
  };
  return { round: callsPerSecond(inFlight, calls[action]), close };
}
