import type { Transaction } from "../../../memory/calls/transaction.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { quoted, Refusal } from "../../refusal.js";
import { guardKey, loadDependants } from "../entries/dependencies.js";
import { subtaskLinks } from "../entries/links.js";
import { loadTasks } from "../entries/task-entries.js";
import { dependenciesOf } from "../task.js";

type Graph = Map<string, string[]>;
type Explorer = AsyncGenerator<void, Graph>;

/**
 * Refuses assignments that would close a cycle of tasks that need each other: a task needs its dependencies and its
 * subtasks. Any such cycle lies wholly upstream of these tasks and wholly downstream too, so both sides are explored
 * in turn and the first to end decides: adding to either end of a long chain stays cheap. All that is read is checked
 * at commit, so two halves cannot land together.
 */
export async function refuseCycles(
  tx: Transaction,
  added: Map<string, TaskAssignment>,
  adopted: TaskAssignment[],
): Promise<void> {
  const [dependants, subtasks]: [Graph, Graph] = [new Map(), new Map()];
  const link = (graph: Graph, from: string, to: string) => graph.get(from)?.push(to) ?? graph.set(from, [to]);
  for (const [id, assignment] of added) {
    for (const dependency of dependenciesOf(assignment)) link(dependants, dependency, id);
    if (assignment.parent !== undefined) link(subtasks, assignment.parent, id);
  }
  // A task that is being changed has only its new links.
  const unchanged = (ids: string[]) => ids.filter((id) => !added.has(id));

  async function needs(ids: string[]): Promise<string[][]> {
    const lists: string[][] = [];
    for (const [at, task] of (await loadTasks(tx, ids)).entries()) {
      const id = ids[at] as string;
      // A completed task waits for nothing, so no cycle runs through one.
      const assignment = added.get(id) ?? (task?.state === "completed" ? undefined : task?.assignment);
      const stored = assignment && task?.subtasks !== undefined ? await subtaskLinks.load(tx, id) : [];
      lists.push(assignment ? [...dependenciesOf(assignment), ...unchanged(stored), ...(subtasks.get(id) ?? [])] : []);
    }
    return lists;
  }

  async function neededBy(ids: string[]): Promise<string[][]> {
    const lists: string[][] = [];
    const [tasks] = await Promise.all([loadTasks(tx, ids), tx.get(ids.map(guardKey))]);
    for (const [at, id] of ids.entries()) {
      const parent = (added.get(id) ?? tasks[at]?.assignment)?.parent ?? [];
      const waiting = [...unchanged(await loadDependants(tx, id)), ...(dependants.get(id) ?? [])].concat(parent);
      lists.push(tasks[at]?.state === "completed" ? [] : waiting);
    }
    return lists;
  }

  const sides = [explore([...added.keys()], neededBy), explore([...added.keys()], needs)];
  for (let turn = 0; ; turn++) {
    const step = await (sides[turn % 2] as Explorer).next();
    if (!step.done) continue;
    const found = findCycle(step.value);
    if (found) throw cycleRefusal(turn % 2 === 0 ? found.reverse() : found, adopted);
    return;
  }
}

async function* explore(start: string[], linksOf: (ids: string[]) => Promise<string[][]>): Explorer {
  const graph: Graph = new Map();
  for (let ids = start; ; yield) {
    const lists = await linksOf(ids);
    for (const [at, id] of ids.entries()) graph.set(id, lists[at] as string[]);
    ids = [...new Set(lists.flat())].filter((id) => !graph.has(id));
    if (ids.length === 0) return graph;
  }
}

/** `adopted` are those whose parent is new. */
function cycleRefusal(cycle: string[], adopted: TaskAssignment[]): Refusal {
  const parents = new Map(adopted.map(({ task_id, parent }) => [task_id, parent]));
  const isByParent = cycle.some((id, at) => at > 0 && parents.get(id) === cycle[at - 1]);
  const shown = cycle.length > 12 ? [...cycle.slice(0, 6), "...", ...cycle.slice(-5)] : cycle;
  const message = `These tasks would form a cycle: ${shown.map(quoted).join(" needs ")}. A task waits for its dependencies, and a parent for its subtasks. Remove one of the links.`;
  return new Refusal("invalid", message, {
    reason: "cycle",
    issues: [{ path: isByParent ? "parent" : "dependencies", message }],
  });
}

/** Depth first, without recursion, since chains run to tens of thousands. */
function findCycle(graph: Graph): string[] | undefined {
  const finished = new Set<string>();
  const onPath = new Map<string, number>();
  for (const root of graph.keys()) {
    const path = finished.has(root) ? [] : [root];
    while (path.length > 0) {
      const id = path.at(-1) as string;
      const position = onPath.get(id) ?? 0;
      const next = graph.get(id)?.[position];
      onPath.set(id, position + 1);
      if (next === undefined) {
        finished.add(id);
        onPath.delete(id);
        path.pop();
      } else if (onPath.has(next)) return [...path.slice(path.indexOf(next)), next];
      else if (!finished.has(next)) path.push(next);
    }
  }
  return undefined;
}
