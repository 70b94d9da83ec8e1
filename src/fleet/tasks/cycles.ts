import type { Transaction } from "../../memory/calls/transaction.js";
import { quoted, Refusal } from "../refusal.js";
import { loadDependants } from "./dependencies.js";
import { dependenciesOf } from "./task.js";
import { loadTasks } from "./task-entries.js";

/** Each task's dependencies. */
type Graph = Map<string, string[]>;

/**
 * Refuses new dependencies that would close a cycle. Any such cycle lies wholly upstream of the new tasks and
 * wholly downstream too, so both sides are explored in turn and the first to end decides: adding to either end
 * of a long chain stays cheap. All that is read is checked at commit, so two halves cannot land together.
 */
export async function refuseCycles(tx: Transaction, added: Graph): Promise<void> {
  const sides = [downstream(tx, added), upstream(tx, added)];
  for (let turn = 0; ; turn++) {
    const step = await (sides[turn % 2] as AsyncGenerator<void, Graph>).next();
    if (!step.done) continue;
    const cycle = findCycle(step.value);
    if (!cycle) return;
    const shown = cycle.length > 12 ? [...cycle.slice(0, 6), "...", ...cycle.slice(-5)] : cycle;
    const message = `These dependencies form a cycle: ${shown.map(quoted).join(" needs ")}. Remove one of them.`;
    throw new Refusal("invalid", message, { issues: [{ path: "dependencies", message }] });
  }
}

async function* upstream(tx: Transaction, added: Graph): AsyncGenerator<void, Graph> {
  const graph = new Map(added);
  for (let frontier = [...added.values()].flat(); ; ) {
    const ids = [...new Set(frontier)].filter((id) => !graph.has(id));
    if (ids.length === 0) return graph;
    const tasks = await loadTasks(tx, ids);
    // Everything upstream of a completed task is completed, so no cycle runs through one.
    const lists = tasks.map((task) => (task && task.state !== "completed" ? dependenciesOf(task.assignment) : []));
    for (const [at, id] of ids.entries()) graph.set(id, lists[at] as string[]);
    frontier = lists.flat();
    if (frontier.length > 0) yield;
  }
}

async function* downstream(tx: Transaction, added: Graph): AsyncGenerator<void, Graph> {
  const graph = new Map(added);
  for (let frontier = [...added.keys()]; frontier.length > 0; ) {
    const found: string[] = [];
    for (const id of frontier) {
      for (const dependant of await loadDependants(tx, id)) {
        // A task that is being changed has only its new dependencies.
        if (added.has(dependant)) continue;
        const known = graph.get(dependant);
        if (known) known.push(id);
        else {
          graph.set(dependant, [id]);
          found.push(dependant);
        }
      }
    }
    frontier = found;
    if (found.length > 0) yield;
  }
  return graph;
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
