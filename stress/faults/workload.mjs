// The operations that an actor mixes. Every value and report carries a token that no other has.
import { setTimeout as sleep } from "node:timers/promises";

export const LEASE_MS = 300;
/** Written when a round is over. */
export const END_KEY = "end";
export const MAILBOX = "personal";
/** The repeating task of a round. */
export const SERIES = "series";
export const REVIEWERS = ["auditor", "research"];

export function workload({ name, memory, record, random, onLateReport }) {
  let count = 0;
  const token = () => `${name}-${count++}`;
  const [builder, coordinator, recipient] = ["builder", "coordinator", MAILBOX].map(memory.as);
  const some = (kind, many) => `${kind}/${random.below(many)}`;
  const stored = ({ revision, value }) => ({ revision, value });
  const read = (key) => record.call("read", { key }, builder.read, stored);
  let lastTask;

  /** A key's revision and value, with 0 for an absent one; undefined if the store would not say. */
  async function current(key) {
    const { output, error } = await read(key);
    return error === "not_found" ? { revision: 0 } : output;
  }

  /** Sleeps through the lease, as a slow agent would, until another claim has replaced this one. */
  async function oversleep({ task_id, attempt }) {
    for (let naps = 0; naps < 5; naps++) {
      await sleep(LEASE_MS);
      const shown = await memory.task.show({ task_id }).catch(() => undefined);
      if (shown?.task.attempt > attempt) return true;
    }
    return false;
  }

  /** All actors share these agents' names, so only the attempt tells one holder from the next. */
  async function claimAndReport(agent, op, fields) {
    const held = ({ task, attempt }) => ({ task_id: task.task_id, attempt, holder: task.holder });
    const { output } = await record.call("task.claim", { lease: LEASE_MS / 1000 }, agent.task.claim, held);
    if (!output) return;
    const { holder: _, ...claim } = output;
    const stateOf = ({ task }) => ({ state: task?.state });
    const report = () => record.call(`task.${op}`, { ...claim, ...fields }, agent.task[op], stateOf);
    if (!random.chance(0.15)) return void (await sleep(random.below(10)).then(report));
    // Not awaited: the actor has other things to do meanwhile.
    void oversleep(claim).then(async (wasReplaced) => {
      if ((await report()).error !== "unavailable" && wasReplaced) onLateReport();
    });
  }

  const steps = {
    write: () => record.call("write", { key: some("note", 8), value: { token: token() } }, builder.write, stored),
    read: () => read(some(random.pick(["note", "note", "counter", "cell", "account"]), 3)),
    increment: () => record.call("increment", { key: some("counter", 2) }, builder.increment, stored),

    async conditionalWrite() {
      const key = some("cell", 2);
      const before = await current(key);
      if (!before) return;
      await record.call(
        "write",
        { key, value: { token: token() }, if_revision: before.revision },
        builder.write,
        stored,
      );
    },

    async transfer() {
      const first = random.below(4);
      const keys = [first, (first + 1 + random.below(3)) % 4].map((number) => `account/${number}`);
      const before = await Promise.all(keys.map(current));
      if (before.includes(undefined)) return;
      const [amount, mark] = [1 + random.below(100), token()];
      const balance = (at) => (before[at].value?.balance ?? 0) + (at === 0 ? -amount : amount);
      const checks = keys.map((key, at) => ({ key, revision: before[at].revision }));
      const writes = keys.map((key, at) => ({ key, value: { token: `${mark}:${at}`, balance: balance(at) } }));
      await record.call("transact", { checks, writes }, builder.transact, stored);
    },

    async assign() {
      const task = { task_id: token(), assigned_to: "builder", title: "Stress", description: "", max_attempts: 1000 };
      if (lastTask && random.chance(0.3)) task.dependencies = [lastTask];
      if (random.chance(0.3)) task.review_by = random.pick([REVIEWERS[0], REVIEWERS]);
      const soon = () => new Date(Date.now() + 200 + random.below(1500)).toISOString();
      if (random.chance(0.3)) Object.assign(task, { not_before: soon(), priority: "high" });
      if (random.chance(0.2)) task.deadline = soon();
      const { output } = await record.call("task.assign", task, coordinator.task.assign, () => ({}));
      if (output) lastTask = task.task_id;
    },
    build: () => claimAndReport(builder, "update", { status: "completed", message: token() }),
    review() {
      const findings = [{ severity: "info", description: token() }];
      return claimAndReport(memory.as(random.pick(REVIEWERS)), "audit", {
        verdict: random.pick(["pass", "pass", "fail"]),
        findings,
        overall_score: 50,
      });
    },

    send() {
      const message = { message_id: token(), recipient: MAILBOX, subject: "Stress", body: "" };
      return record.call("mail.send", message, coordinator.mail.send, () => ({}));
    },
    async receive() {
      const ids = ({ messages, more }) => ({ ids: messages.map(({ message_id }) => message_id), more });
      const { output } = await record.call("mail.inbox", { limit: 20 }, recipient.mail.inbox, ids);
      const message_ids = output?.ids.filter(() => random.chance(0.5)) ?? [];
      if (message_ids.length > 0) await record.call("mail.ack", { message_ids }, recipient.mail.ack, () => ({}));
    },
  };
  const mix = [...Object.values(steps), steps.write, steps.read, steps.read, steps.build, steps.review];
  return () => random.pick(mix)();
}
