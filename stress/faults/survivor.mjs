import { openMemory } from "memory-sync";
import { MAILBOX, REVIEWERS } from "./workload.mjs";

async function allPages(read, field) {
  const rows = [];
  for (let cursor; cursor !== null; ) {
    const page = await read({ limit: 10_000, cursor });
    rows.push(...page[field]);
    ({ cursor } = page);
  }
  return rows;
}

/** Takes over and finishes whatever can be claimed. A task that is still open after this was stranded. */
async function finishTasks(memory) {
  const [builder, ...reviewers] = ["builder", ...REVIEWERS].map((name) => memory.as(name).task);
  async function finishOne(agent, report) {
    const claim = await agent
      .claim()
      .catch((error) => (error.code === "not_found" ? undefined : Promise.reject(error)));
    return claim && report({ task_id: claim.task.task_id, attempt: claim.attempt });
  }
  const build = () => finishOne(builder, (held) => builder.update({ ...held, status: "completed" }));
  const review = (auditor) =>
    finishOne(auditor, (held) => auditor.audit({ ...held, verdict: "pass", findings: [], overall_score: 100 }));
  while ((await build()) ?? (await review(reviewers[0])) ?? (await review(reviewers[1])));
}

/** What a newly opened store holds once every actor has gone. */
export async function readSurvivor(store) {
  // A minute on, every lease has run out.
  const memory = await openMemory({ ...store, clockOffset: () => 60_000 });
  try {
    const log = [];
    for (let page = { cursor: 0, more: true }; page.more; ) {
      page = await memory.changes({ after: page.cursor });
      log.push(...page.changes);
    }
    const keys = await allPages(memory.keys, "keys");
    const entries = await Promise.all(keys.map(({ key }) => memory.read({ key })));
    const { messages } = await memory.as(MAILBOX).mail.inbox({ limit: 10_000 });
    const isOpenRun = ({ repeat, state }) => repeat && state !== "completed";
    for (const { task_id } of (await allPages(memory.task.list, "tasks")).filter(isOpenRun)) {
      await memory.task.cancel({ task_id });
    }
    await finishTasks(memory);
    const listed = await allPages(memory.task.list, "tasks");
    const tasks = await Promise.all(listed.map(({ task_id }) => memory.task.show({ task_id })));
    return { log, entries, tasks, inbox: messages.map(({ message_id }) => message_id) };
  } finally {
    await memory.close();
  }
}
