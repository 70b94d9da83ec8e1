import { standing } from "../fleet/findings/standing.js";
import { idOf, type Task } from "../fleet/tasks/task.js";
import { readTimeline } from "../fleet/tasks/task-entries.js";
import { parseJson } from "../json/parse.js";
import type { Call } from "../memory/calls/call.js";
import type { ResearchFinding } from "../schemas/records.js";
import { relatedFindings } from "../search/related.js";
import type { Store } from "../storage/store.js";

export interface RelatedFinding {
  finding: Pick<ResearchFinding, "topic" | "summary" | "confidence">;
  agent: string;
  /** The task whose timeline has it, or the key that holds it. */
  place: { task_id: string } | { key: string };
}

const MOST_FINDINGS = 6;
const MOST_TASKS = 3;
/** Of each title and description, for the search. */
const TELLING_CHARACTERS = 300;

async function attachedTo(store: Store, task: Task): Promise<RelatedFinding[]> {
  const place = { task_id: idOf(task) };
  const events = await readTimeline(store, task);
  return events.flatMap(({ finding, agent }) => (finding ? [{ finding, agent, place }] : [])).reverse();
}

async function searchFor(call: Call, tasks: Task[]): Promise<RelatedFinding[]> {
  const words = tasks.flatMap(({ assignment: { title, description } }) => [title, description]);
  const text = words.map((part) => part.slice(0, TELLING_CHARACTERS)).join("\n");
  const hits = await relatedFindings(call, text, MOST_FINDINGS);
  const { entries } = await call.engine.store.get(hits.map(({ key }) => key));
  return hits.map(({ key, title, snippet, confidence, agent_id }, at) => {
    // A hit has only a snippet. The value may have been replaced by anything since.
    const value = parseJson<{ summary?: unknown; data?: { summary?: unknown } } | null>(entries[at]?.value ?? "null");
    const summary = value?.summary ?? value?.data?.summary;
    const finding = { topic: title, summary: typeof summary === "string" ? summary : snippet, confidence };
    return { finding, agent: agent_id, place: { key } };
  });
}

/** Findings shared on these tasks or on those that they build on, and then those that share their words. */
export async function findingsFor(call: Call, all: Task[], upstream: Task[]) {
  const tasks = all.slice(0, MOST_TASKS);
  if (tasks.length === 0) return { findings: [], more: false };
  const sources = [...tasks, ...upstream.slice(0, MOST_FINDINGS)];
  const [lists, searched] = await Promise.all([
    Promise.all(sources.map((task) => attachedTo(call.engine.store, task))),
    // The rest of a briefing matters more than a search that cannot run. It then says that there may be more.
    searchFor(call, tasks).catch(() => undefined),
  ]);
  const findings = await standing(call.engine.store, [...lists.flat(), ...(searched ?? [])], ({ finding }) => finding);
  return { findings: findings.slice(0, MOST_FINDINGS), more: !searched || findings.length > MOST_FINDINGS };
}
