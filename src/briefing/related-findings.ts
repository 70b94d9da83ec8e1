import { standing } from "../fleet/findings/standing.js";
import { readTimeline } from "../fleet/tasks/entries/task-entries.js";
import { idOf, type Task } from "../fleet/tasks/task.js";
import type { Call } from "../memory/calls/call.js";
import type { ResearchFinding } from "../schemas/records.js";
import { related } from "../search/related.js";
import type { Store } from "../storage/store.js";

export interface RelatedFinding {
  finding: Pick<ResearchFinding, "topic" | "summary" | "confidence">;
  agent: string;
  /** The task whose timeline has it, or the key that holds it. */
  place: { task_id: string } | { key: string };
}

export interface RelatedKey {
  key: string;
  snippet: string;
  agent: string;
}

const MOST_FINDINGS = 6;
const MOST_KEYS = 3;
const MOST_TASKS = 3;
/** Of each title and description, for the search. */
const TELLING_CHARACTERS = 300;

async function attachedTo(store: Store, task: Task): Promise<RelatedFinding[]> {
  const place = { task_id: idOf(task) };
  const events = await readTimeline(store, task);
  return events.flatMap(({ finding, agent }) => (finding ? [{ finding, agent, place }] : [])).reverse();
}

async function searchFor(call: Call, tasks: Task[]): Promise<{ findings: RelatedFinding[]; keys: RelatedKey[] }> {
  const words = tasks.flatMap(({ assignment: { title, description } }) => [title, description]);
  const text = words.map((part) => part.slice(0, TELLING_CHARACTERS)).join("\n");
  const inputs = tasks.flatMap(({ assignment }) => assignment.context_keys ?? []);
  const { findings, keys } = await related(call, text, { findings: MOST_FINDINGS, keys: MOST_KEYS, known: inputs });
  return {
    findings: findings.map(({ key, agent_id, ...finding }) => ({ finding, agent: agent_id, place: { key } })),
    keys: keys.map(({ key, snippet, agent_id }) => ({ key, snippet, agent: agent_id })),
  };
}

/** Findings shared on these tasks or on those that they build on, and then the findings and keys that a search gives. */
export async function findingsFor(call: Call, all: Task[], upstream: Task[]) {
  const tasks = all.slice(0, MOST_TASKS);
  if (tasks.length === 0) return { findings: [], keys: [], more: false };
  const sources = [...tasks, ...upstream.slice(0, MOST_FINDINGS)];
  const [lists, searched] = await Promise.all([
    Promise.all(sources.map((task) => attachedTo(call.engine.store, task))),
    // The rest of a briefing matters more than a search that cannot run. It then says that there may be more.
    searchFor(call, tasks).catch(() => undefined),
  ]);
  const findings = await standing(
    call.engine.store,
    [...lists.flat(), ...(searched?.findings ?? [])],
    ({ finding }) => finding,
  );
  return {
    findings: findings.slice(0, MOST_FINDINGS),
    keys: searched?.keys ?? [],
    more: !searched || findings.length > MOST_FINDINGS,
  };
}
