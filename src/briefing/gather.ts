// Reads what a briefing may show. Every list is capped, so the time does not depend on the size of the store.

import { readStop } from "../fleet/controls/stops.js";
import { readInbox } from "../fleet/mail/mailbox.js";
import type { Message } from "../fleet/mail/message.js";
import { catchUp } from "../fleet/tasks/changes/due.js";
import { claimable } from "../fleet/tasks/claims/claimable.js";
import { contextRevisions } from "../fleet/tasks/claims/context.js";
import { heldBy } from "../fleet/tasks/claims/held-tasks.js";
import { type HandoverItem, readHandover } from "../fleet/tasks/entries/handover.js";
import { subtaskLinks } from "../fleet/tasks/entries/links.js";
import { noSuchTask } from "../fleet/tasks/entries/task-entries.js";
import type { Actor } from "../fleet/tasks/rules/step.js";
import { dependenciesOf, idOf, type Task } from "../fleet/tasks/task.js";
import type { Call } from "../memory/calls/call.js";
import { isReadableKey } from "../memory/keys/names.js";
import { type Assignments, NO_ASSIGNMENTS, readAssignments } from "./assignments.js";
import { BoundedReader } from "./bounded-reader.js";
import { findingsFor, type RelatedFinding, type RelatedKey } from "./related-findings.js";

export interface TaskFacts {
  task: Task;
  /** Context keys that were written, deleted or expired since the claim. */
  changed: string[];
  /** The first context keys, changed ones first, each with its JSON text if it exists. */
  inputs: { key: string; json: string | undefined }[];
  /** The first tasks that it depends on. */
  upstream: Task[];
  /** The first of its subtasks, and whether it has more. */
  subtasks: Task[];
  moreSubtasks: boolean;
  handover: HandoverItem[];
}

export interface Facts {
  actor: Actor;
  assignments: Assignments;
  /** The tasks that the agent holds, or the one that it asked about. */
  detailed: TaskFacts[];
  claimable: Task[];
  mail: Message[];
  findings: RelatedFinding[];
  keys: RelatedKey[];
  /** The lists that go on past what was read. */
  more: { held: boolean; claimable: boolean; mail: boolean; findings: boolean };
}

async function detail(reader: BoundedReader, task: Task, most: number): Promise<TaskFacts> {
  const { store } = reader;
  const all = task.assignment.context_keys ?? [];
  const seen = task.holder === undefined ? undefined : task.seen;
  const revisions = seen ? await contextRevisions(store, task) : [];
  const changed = [...new Set(all.filter((_, at) => seen && seen[at] !== revisions[at]))];
  const keys = [...new Set([...changed, ...all])].slice(0, most);
  const children = task.subtasks === undefined ? [] : await subtaskLinks.read(store, idOf(task), most + 1);
  const readable = keys.filter(isReadableKey);
  const [values, upstream, subtasks, handover] = await Promise.all([
    reader.values(readable),
    reader.tasks(dependenciesOf(task.assignment).slice(0, most)),
    reader.tasks(children.slice(0, most)),
    readHandover(store, task),
  ]);
  const wasRead = (key: string) => readable.indexOf(key) < values.length;
  const inputs = keys.filter(wasRead).map((key) => ({ key, json: values[readable.indexOf(key)] }));
  const moreSubtasks = subtasks.more || children.length > most;
  return { task, changed, inputs, upstream: upstream.tasks, subtasks: subtasks.tasks, moreSubtasks, handover };
}

/** `most` caps each list. With `focus`, that task takes the place of all others. */
export async function gather(call: Call, agent: string, most: number, focus: string | undefined): Promise<Facts> {
  const { engine } = call;
  const { store } = engine;
  await catchUp(call);
  const [held, open, inbox, assignments, stop, names, { now }] = await Promise.all([
    focus === undefined ? heldBy(engine, agent, most) : { ids: [focus], more: false },
    focus === undefined ? claimable(engine, agent, most + 1) : [],
    readInbox(store, agent, most),
    focus === undefined ? readAssignments(store, agent, most) : NO_ASSIGNMENTS,
    readStop(engine, agent),
    engine.roster.namesOf(agent),
    store.head(),
  ]);
  const openIds = open.slice(0, most).map(({ id }) => id);
  const { tasks: found, more } = await new BoundedReader(store).tasks([...new Set([...held.ids, ...openIds])]);
  if (focus !== undefined && found.length === 0) throw noSuchTask(focus);
  // A task may have moved since the scans.
  const own = found.filter((task) => focus !== undefined || task.holder === agent);
  own.sort((a, b) => Number(a.state === "blocked") - Number(b.state === "blocked") || (a.rank < b.rank ? -1 : 1));
  const reader = new BoundedReader(store);
  const detailed: TaskFacts[] = [];
  // One at a time, so that the most urgent gets the room.
  for (const task of own) detailed.push(await detail(reader, task, most));
  const free = found.filter((task) => !own.includes(task) && openIds.includes(idOf(task)));
  const sources = detailed.slice(0, 1).flatMap(({ upstream, subtasks }) => [...upstream, ...subtasks]);
  const related = await findingsFor(call, own.length > 0 ? own : free, sources);
  return {
    actor: { agent, names, now, stop },
    assignments,
    detailed,
    claimable: free,
    mail: inbox.messages,
    findings: related.findings,
    keys: related.keys,
    more: {
      held: held.more || (more && own.length < held.ids.length),
      claimable: open.length > most || (more && open.length > 0),
      mail: inbox.more,
      findings: related.more,
    },
  };
}
