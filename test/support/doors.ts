import { onTestFinished } from "vitest";
import { openMemory } from "../../src/index.js";
import { backends } from "./backends.js";
import { serve, sqliteStore } from "./server.js";

/** The ways to reach a store. `open(options)` gives a `Memory` on a new, empty one. */
export const doors = [
  ...backends.map(({ name, fresh }) => ({ name, open: (options) => openMemory({ ...fresh(), ...options }) })),
  {
    name: "a server",
    open: async (options) => openMemory({ url: (await serve({ ...sqliteStore(), ...options })).url }),
  },
];

/** A store for one test, with the usual agents and a clock that `pass(seconds)` moves on. */
export async function openFleet(door, options = {}) {
  let offset = 0;
  const memory = await door.open({ durability: "process", clockOffset: () => offset, ...options });
  onTestFinished(() => memory.close());
  const [coordinator, research, builder, auditor] = ["coordinator", "research", "builder", "auditor"].map(memory.as);
  return {
    memory,
    coordinator,
    research,
    builder,
    auditor,
    pass(seconds) {
      offset += seconds * 1000;
    },
    assign: async (task_id, fields = {}) =>
      (await coordinator.task.assign({ task_id, assigned_to: "builder", title: task_id, description: "", ...fields }))
        .task,
    show: (task_id) => memory.task.show({ task_id }),
    stateOf: async (task_id) => (await memory.task.show({ task_id })).task.state,
  };
}

/** The error that a call fails with. */
export const failure = (promise) =>
  promise.then(
    (result) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(result)}`)),
    (error) => error,
  );

export const codeOf = async (promise) => (await failure(promise)).code;

/** For rules that no door changes: one backend, and the server. */
export const twoDoors = doors.filter(({ name }) => name === "sqlite" || name === "a server");

export const complete = (agent, task_id, fields) => agent.task.update({ task_id, status: "completed", ...fields });

/** The causes of the operator's notices, each with its task. */
export const noticesIn = async (memory) =>
  (await memory.mail.inbox()).messages.map(({ cause, task_id }) => [cause, task_id].join(" ").trim()).sort();
