// Reads what a briefing may show. Every list is capped, so the time does not depend on the size of the store.

import { readInbox } from "../fleet/mail/mailbox.js";
import type { Message } from "../fleet/mail/message.js";
import { claimable } from "../fleet/tasks/claimable.js";
import { contextRevisions } from "../fleet/tasks/context.js";
import { catchUp } from "../fleet/tasks/due.js";
import { heldBy } from "../fleet/tasks/held-tasks.js";
import { dependenciesOf, idOf, type Task } from "../fleet/tasks/task.js";
import { noSuchTask, readTasks } from "../fleet/tasks/task-entries.js";
import type { Call } from "../memory/calls/call.js";
import { isReadableKey } from "../memory/keys/names.js";
import type { Store } from "../storage/store.js";
import { findingsFor, type RelatedFinding } from "./related-findings.js";

export interface TaskFacts {
  task: Task;
  /** Context keys that were written, deleted or expired since the claim. */
  changed: string[];
  /** The first context keys, changed ones first, each with its JSON text if it exists. */
  inputs: { key: string; json: string | undefined }[];
  /** The first tasks that it depends on. */
  upstream: Task[];
}

export interface Facts {
  now: number;
  /** The tasks that the agent holds, or the one that it asked about. */
  detailed: TaskFacts[];
  claimable: Task[];
  mail: Message[];
  findings: RelatedFinding[];
  /** The lists that go on past what was read. */
  more: { held: boolean; claimable: boolean; mail: boolean; findings: boolean };
}

async function detail(store: Store, task: Task, most: number): Promise<TaskFacts> {
  const all = task.assignment.context_keys ?? [];
  const seen = task.holder === undefined ? undefined : task.seen;
  const revisions = seen ? await contextRevisions(store, task) : [];
  const changed = [...new Set(all.filter((_, at) => seen && seen[at] !== revisions[at]))];
  const keys = [...new Set([...changed, ...all])].slice(0, most);
  const [{ entries }, { tasks }] = await Promise.all([
    store.get(keys.filter(isReadableKey)),
    readTasks(store, dependenciesOf(task.assignment).slice(0, most)),
  ]);
  const inputs = keys.map((key) => ({ key, json: entries.find((entry) => entry?.key === key)?.value }));
  return { task, changed, inputs, upstream: tasks.filter((upstream) => upstream !== undefined) };
}

/** `most` caps each list. With `focus`, that task takes the place of all others. */
export async function gather(call: Call, agent: string, most: number, focus: string | undefined): Promise<Facts> {
  const { engine } = call;
  const { store } = engine;
  await catchUp(call);
  const [held, open, inbox] = await Promise.all([
    focus === undefined ? heldBy(engine, agent, most) : { ids: [focus], more: false },
    focus === undefined ? claimable(engine, agent, most + 1) : [],
    readInbox(store, agent, most),
  ]);
  const openIds = open.slice(0, most).map(({ id }) => id);
  const { tasks, now } = await readTasks(store, [...new Set([...held.ids, ...openIds])]);
  const found = tasks.filter((task) => task !== undefined);
  if (focus !== undefined && found.length === 0) throw noSuchTask(focus);
  // A task may have moved since the scans.
  const own = found.filter((task) => focus !== undefined || task.holder === agent);
  own.sort((a, b) => Number(a.state === "blocked") - Number(b.state === "blocked") || (a.rank < b.rank ? -1 : 1));
  const detailed = await Promise.all(own.map((task) => detail(store, task, most)));
  const free = found.filter((task) => !own.includes(task) && openIds.includes(idOf(task)));
  const related = await findingsFor(call, own.length > 0 ? own : free, detailed[0]?.upstream ?? []);
  return {
    now,
    detailed,
    claimable: free,
    mail: inbox.messages,
    findings: related.findings,
    more: { held: held.more, claimable: open.length > most, mail: inbox.more, findings: related.more },
  };
}
