// Faults to plant between an actor and a sound store, to show that the checker catches each kind.
import { END_KEY, SERIES } from "./workload.mjs";

/** Each takes an agent's real methods, and returns faulty ones to put over them. `strikes()` is sometimes true. */
export const plants = {
  "lost-write": (real, strikes) => ({
    async write(input) {
      if (!strikes()) return real.write(input);
      return { revision: (await real.changes({ from_now: true })).cursor + 1 };
    },
  }),

  "stale-read"(real) {
    const cache = new Map();
    return {
      async read(input) {
        if (!cache.has(input.key)) cache.set(input.key, await real.read(input));
        return cache.get(input.key);
      },
    };
  },

  "ignored-condition": (real) => ({
    async write({ if_revision, ...input }) {
      // A rival gets in first, as one would sooner or later.
      if (if_revision !== undefined) await real.write({ key: input.key, value: "rival" });
      return real.write(input);
    },
  }),

  "double-increment": (real, strikes) => ({
    increment: (input) => real.increment({ ...input, by: strikes() ? 2 : 1 }),
  }),

  "torn-transaction": (real, strikes) => ({
    transact: (input) => real.transact({ ...input, writes: input.writes.slice(strikes() ? 1 : 0) }),
  }),

  "missed-change": (real, strikes) => ({
    async *watch(options) {
      for await (const change of real.watch(options)) if (change.key === END_KEY || !strikes()) yield change;
    },
  }),

  "swapped-changes": (real, strikes) => ({
    async *watch(options) {
      let held = [];
      for await (const change of real.watch(options)) {
        held = [change, ...held];
        if (change.key === END_KEY || !strikes()) yield* held.splice(0);
      }
    },
  }),

  /** A replaced worker's report goes in under its successor's attempt, or is acknowledged all the same. */
  "no-fencing"(real) {
    const unfenced = (report) => async (input) => {
      const { task } = await real.task.show({ task_id: input.task_id });
      return report({ ...input, attempt: task.attempt }).catch(() => ({ task }));
    };
    return { task: { ...real.task, update: unfenced(real.task.update), audit: unfenced(real.task.audit) } };
  },

  /** One claim is handed out twice, and both holders are told that they finished it. */
  "double-claim"(real) {
    const spare = [];
    async function claim(input) {
      if (spare.length === 0) spare.push(...Array(2).fill(await real.task.claim(input)));
      return spare.pop();
    }
    const update = (input) => real.task.update(input).catch(() => ({}));
    return { task: { ...real.task, claim, update } };
  },

  "lost-mail": (real, strikes) => ({
    mail: { ...real.mail, send: async (input) => (strikes() ? input : real.mail.send(input)) },
  }),

  "early-start": (real) => ({
    task: {
      ...real.task,
      assign: ({ not_before, ...input }) => real.task.assign(input),
    },
  }),

  /** Whoever claims a run starts another beside it. */
  "doubled-run"(real) {
    async function claim(input) {
      const claimed = await real.task.claim(input);
      if (claimed.task.repeat && claimed.attempt === 1) {
        const task_id = `${SERIES}@again-${claimed.task.task_id}`;
        await real.task.assign({ task_id, assigned_to: "builder", title: "Stress", description: "" });
        await real.task.claim({ ...input, task_id }).catch(() => {});
      }
      return claimed;
    }
    return { task: { ...real.task, claim } };
  },

  "skipped-stage": (real) => ({
    task: {
      ...real.task,
      assign: (input) => real.task.assign({ ...input, review_by: input.review_by && [input.review_by].flat().at(0) }),
    },
  }),

  "ignored-pause": () => ({ pause: async () => ({}) }),

  "doubled-notice"(real) {
    async function update(input) {
      const { task_id, state, title, assigned_by } = (await real.task.update(input)).task;
      const subject = `Task ${task_id} completed: ${title}`;
      if (state === "completed") await real.mail.send({ recipient: assigned_by, subject, body: "", task_id });
      return {};
    }
    return { task: { ...real.task, update } };
  },
};

export function withPlant(memory, name, random) {
  if (name === undefined) return memory;
  const spoil = (real) => ({ ...real, ...plants[name](real, () => random.chance(0.3)) });
  return { ...spoil(memory), as: (agent) => spoil(memory.as(agent)) };
}
