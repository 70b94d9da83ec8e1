// What an agent needs beside the task itself, within a bound.

import { parseJson } from "../../../json/parse.js";
import { stringifyJson } from "../../../json/stringify.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { isReadableKey } from "../../../memory/keys/names.js";
import * as out from "../../../schemas/output.js";
import { keyAfter } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";
import { standing } from "../../findings/standing.js";
import { HandoverItem, readHandover } from "../entries/handover.js";
import { subtaskLinks } from "../entries/links.js";
import { parseTask, readTimeline, taskKey } from "../entries/task-entries.js";
import { dependenciesOf, findingsOf, idOf, type Task, taskStates } from "../task.js";
import { AuditFindings, Finding, Output } from "../task-event.js";

const TaskResult = out.object(
  {
    task_id: out.string,
    title: out.string,
    state: out.literal(...taskStates),
    message: out.nullable(out.string),
    artifacts: out.strings,
    output: out.nullable(Output),
    findings: out.noted(out.array(Finding), "The latest that were shared on it"),
    warnings: out.noted(AuditFindings, "What its audits found"),
  },
  "TaskResult",
);
export type TaskResult = out.Type<typeof TaskResult>;

export const TaskContext = out.object(
  {
    values: out.noted(out.record(out.json), "The value of each of its context_keys that exists"),
    missing_keys: out.strings,
    dependencies: out.array(TaskResult),
    subtasks: out.array(TaskResult),
    findings: out.noted(AuditFindings, "From the last audit by its reviewer or its assigner"),
    handover: out.array(HandoverItem),
    omitted_keys: out.optional(out.noted(out.strings, "Context keys that did not fit: get each with read")),
    omitted_tasks: out.optional(out.noted(out.strings, "Results that did not fit: get each with task.show")),
  },
  "TaskContext",
);
export type TaskContext = out.Type<typeof TaskContext>;

const FINDINGS_OF_A_TASK = 10;
/** Characters of findings in one context. */
const FINDINGS_ROOM = 1_000_000;

// A name in the reserved ranges counts as absent, so it cannot reach others' mail.
const readableKeys = ({ assignment }: Task) => [...new Set(assignment.context_keys)].filter(isReadableKey);

/** The revision of each context key, 0 for an absent one, with the values of as many as fit a reply. */
async function readInputs(store: Store, task: Task) {
  const keys = readableKeys(task);
  const entries = keys.length > 0 ? (await store.getPage(keys)).entries : [];
  const present = entries.filter((entry) => entry !== undefined);
  const heads = keys
    .slice(entries.length)
    .map((key) => store.scan({ start: key, end: keyAfter(key), limit: 1, preview: 1 }));
  const omitted = (await Promise.all(heads)).flatMap((page) => page.entries);
  const revisions = new Map([...present, ...omitted].map(({ key, revision }) => [key, revision]));
  return { present, omitted, revisions: (task.assignment.context_keys ?? []).map((key) => revisions.get(key) ?? 0) };
}

export const contextRevisions = async (store: Store, task: Task): Promise<number[]> =>
  (await readInputs(store, task)).revisions;

/** The results of these tasks, as many as fit a reply. With `tx`, as they will be once it has landed. */
export async function readResults(store: Store, ids: string[], tx?: Transaction) {
  const { entries } = ids.length > 0 ? await store.getPage(ids.map(taskKey)) : { entries: [] };
  const results: TaskResult[] = [];
  let room = FINDINGS_ROOM;
  for (const [at, entry] of entries.entries()) {
    const task = parseTask(tx?.pending(taskKey(ids[at] as string)) ?? entry?.value);
    if (!task) continue;
    // An event with a finding is never kept on the task itself.
    const shared =
      task.pages && room > 0 ? (await readTimeline(store, task)).flatMap(({ finding }) => finding ?? []) : [];
    const findings = (await standing(store, shared, (finding) => finding))
      .slice(-FINDINGS_OF_A_TASK)
      .filter((finding) => {
        room -= stringifyJson(finding).length;
        return room >= 0;
      });
    const { state, message = null, artifacts = [], output = null, warnings = [] } = task;
    const { title } = task.assignment;
    results.push({
      task_id: idOf(task),
      title,
      state,
      message,
      artifacts,
      output,
      findings,
      warnings: [...warnings, ...findingsOf(task)],
    });
  }
  return { results, omitted: ids.slice(entries.length) };
}

/** `revisions` are those of the context keys, for the task's `seen`. */
export async function readContext(tx: Transaction, task: Task): Promise<{ context: TaskContext; revisions: number[] }> {
  const { store } = tx;
  const { context_keys: keys = [] } = task.assignment;
  const context: TaskContext = {
    values: {},
    missing_keys: [],
    dependencies: [],
    subtasks: [],
    findings: findingsOf(task),
    handover: [],
  };
  if (task.story) context.handover = await readHandover(tx, task);
  const upstream = dependenciesOf(task.assignment);
  if (keys.length + upstream.length === 0 && task.subtasks === undefined) return { context, revisions: [] };

  const [{ present, omitted, revisions }, dependencies, subtasks] = await Promise.all([
    readInputs(store, task),
    readResults(store, upstream, tx),
    readResults(store, task.subtasks === undefined ? [] : await subtaskLinks.load(tx, idOf(task)), tx),
  ]);
  context.values = Object.fromEntries(present.map(({ key, value }) => [key, parseJson(value)]));
  context.missing_keys = [...new Set(keys.filter((_, at) => revisions[at] === 0))];
  [context.dependencies, context.subtasks] = [dependencies.results, subtasks.results];
  if (omitted.length > 0) context.omitted_keys = omitted.map(({ key }) => key);
  const unread = [...dependencies.omitted, ...subtasks.omitted];
  if (unread.length > 0) context.omitted_tasks = unread;
  return { context, revisions };
}
