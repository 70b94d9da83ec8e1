import { parseJson } from "../../json/parse.js";
import type { Json } from "../../json/value.js";
import { isReadableKey } from "../../memory/keys/names.js";
import type { AuditReport, BuilderOutput } from "../../schemas/records.js";
import type { Entry } from "../../storage/backend.js";
import type { Store } from "../../storage/store.js";
import { dependenciesOf, idOf, type Task } from "./task.js";
import { readTasks } from "./task-entries.js";

/** What an agent needs beside the task itself. */
export interface TaskContext {
  /** The value of each of its `context_keys` that exists. */
  values: Record<string, Json>;
  missing_keys: string[];
  /** The results of the tasks that it depends on. */
  dependencies: {
    task_id: string;
    title: string;
    message: string | null;
    artifacts: string[];
    output: BuilderOutput | null;
  }[];
  /** From the last audit. */
  findings: AuditReport["findings"];
}

/** One for each context key. A name in the reserved ranges counts as absent, so it cannot reach others' mail. */
async function contextEntries(store: Store, { assignment }: Task): Promise<(Entry | undefined)[]> {
  const keys = assignment.context_keys ?? [];
  if (keys.length === 0) return [];
  const { entries } = await store.get([...new Set(keys.filter(isReadableKey))]);
  const byKey = new Map(entries.map((entry) => [entry?.key, entry]));
  return keys.map((key) => byKey.get(key));
}

const revisionsOf = (entries: (Entry | undefined)[]) => entries.map((entry) => entry?.revision ?? 0);

export async function contextRevisions(store: Store, task: Task): Promise<number[]> {
  return revisionsOf(await contextEntries(store, task));
}

/** `revisions` are those of the context keys, to compare with the task's `seen`. */
export async function readContext(store: Store, task: Task): Promise<{ context: TaskContext; revisions: number[] }> {
  const keys = task.assignment.context_keys ?? [];
  const ids = dependenciesOf(task.assignment);
  const findings = task.audit?.findings ?? [];
  if (keys.length + ids.length === 0) {
    return { context: { values: {}, missing_keys: [], dependencies: [], findings }, revisions: [] };
  }
  const [entries, upstream] = await Promise.all([
    contextEntries(store, task),
    ids.length > 0 ? readTasks(store, ids) : undefined,
  ]);
  const context = {
    values: Object.fromEntries(entries.flatMap((entry) => (entry ? [[entry.key, parseJson(entry.value)]] : []))),
    missing_keys: keys.filter((_, at) => !entries[at]),
    dependencies: (upstream?.tasks ?? []).flatMap((dependency) => (dependency ? [resultOf(dependency)] : [])),
    findings,
  };
  return { context, revisions: revisionsOf(entries) };
}

function resultOf(task: Task): TaskContext["dependencies"][number] {
  const { message = null, artifacts = [], output = null } = task;
  return { task_id: idOf(task), title: task.assignment.title, message, artifacts, output };
}
