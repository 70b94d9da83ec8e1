import { repeat } from "../harness/timing.mjs";
import { AGENTS, keyOf, prose, seededRandom, seededTask, seededValue, UNIVERSAL_WORD } from "./seeded-data.mjs";

export const shapeNames = ["small", "large", "1MB"];

export function shapeOf(backend, name) {
  if (name === "1MB") return { keys: 100, tasks: 100, bytes: 1_000_000 };
  if (name === "parked") return { ...shapeOf(backend, "small"), parked: 1e6 };
  if (name === "small") return { keys: 1000, tasks: 1000, bytes: 300 };
  return backend === "file" ? { keys: 10_000, tasks: 1000, bytes: 300 } : { keys: 1e6, tasks: 100_000, bytes: 300 };
}

const numbers = (first, count) => Array.from({ length: count }, (_, offset) => first + offset);

export const PARKED = { idle: "auditor", paused: "personal" };

/** Tasks that would come first, were not half of them due in a year and the others for an agent that is paused. */
async function park(memory, count) {
  const common = { priority: "critical", title: "Parked", description: "" };
  const not_before = new Date(Date.now() + 365 * 86_400_000).toISOString();
  const paused = { assigned_to: PARKED.paused };
  const kinds = [{ assigned_to: "builder", not_before }, paused, { assigned_to: PARKED.idle, not_before }, paused];
  await memory.pause({ target: PARKED.paused });
  await repeat(count / 2000, 2, (batch) =>
    memory.as("coordinator").task.assign({
      ...common,
      ...kinds[batch % kinds.length],
      tasks: numbers(batch * 2000, 2000).map((number) => ({ task_id: `parked-${number}` })),
    }),
  );
}

/** Writes the keys, assigns the tasks and completes half, sends a message for every ten tasks, and indexes it all. */
export async function fill(memory, { keys, tasks, bytes, parked }) {
  const agents = AGENTS.map((name) => memory.as(name));
  const [builder, research] = agents;

  const step = Math.min(keys / 10, 1000);
  await repeat(keys / step, 2, (batch) => {
    const writes = numbers(batch * step, step).map((n) => ({ key: keyOf(n), value: seededValue(n, bytes) }));
    return agents[batch % agents.length].transact({ writes });
  });

  await repeat(tasks / 100, 1, (batch) =>
    builder.task.assign({ tasks: numbers(batch * 100, 100).map((number) => seededTask(number, keys)) }),
  );
  const random = seededRandom(1);
  const older = numbers(0, tasks / 2).map((number) => seededTask(number, keys));
  for (const wave of [0, 1].map((count) => older.filter(({ dependencies }) => dependencies.length === count))) {
    await repeat(wave.length, 200, (at) => {
      const { task_id, assigned_to } = wave[at];
      return memory.as(assigned_to).task.update({ task_id, status: "completed", message: prose(random, 80) });
    });
  }

  await repeat(tasks / 10, 200, () =>
    research.mail.send({ recipient: "builder", subject: prose(random, 30), body: prose(random, 200) }),
  );
  await builder.search({ query: UNIVERSAL_WORD });
  if (parked) await park(memory, parked);
}
