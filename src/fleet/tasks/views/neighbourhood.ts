import * as out from "../../../schemas/output.js";
import type { Store } from "../../../storage/store.js";
import { laneRows } from "../entries/lanes.js";
import { dependantLinks } from "../entries/links.js";
import { mapTasks, noSuchTask } from "../entries/task-entries.js";
import { dependenciesOf, hasLapsed, type Task, taskStates } from "../task.js";
import { problemOf, taskFields } from "../task-view.js";
import { listedTitle } from "./show-task.js";
import { deadEndsOf, waiterOf } from "./stuck.js";

const GraphTask = out.object(
  {
    task_id: out.string,
    state: out.literal(...taskStates, "missing"),
    title: out.noted(out.nullable(out.string), "Null, as are the names, for a missing task"),
    assigned_to: out.nullable(out.string),
    holder: taskFields.holder,
    lapsed: out.boolean,
    attention: taskFields.attention,
    dependencies: out.noted(out.strings, "Those of its dependencies that are listed too"),
  },
  "GraphTask",
);
export type GraphTask = out.Type<typeof GraphTask>;

export const TaskGraph = out.object(
  { tasks: out.array(GraphTask), more: out.noted(out.boolean, "There may be linked tasks that are not listed") },
  "TaskGraph",
);
export type TaskGraph = out.Type<typeof TaskGraph>;

/** Of one task's dependencies, as no more can be drawn. */
const MOST_EDGES = 1000;

const nodeOf = (task: Task | undefined, now: number, task_id: string) => ({
  node: {
    task_id,
    state: task?.state ?? "missing",
    title: task ? listedTitle(task) : null,
    assigned_to: task?.assignment.assigned_to ?? null,
    holder: task?.holder ?? null,
    lapsed: task !== undefined && hasLapsed(task, now),
    attention: task ? problemOf(task, now, false) : null,
    dependencies: task ? dependenciesOf(task.assignment).slice(0, MOST_EDGES) : [],
  } satisfies GraphTask as GraphTask,
  waits: task !== undefined && waiterOf(task)[1].length > 0,
});

type Read = ReturnType<typeof nodeOf>;

/** When not all fit, what holds work up is kept before what is merely open, and that before what is done. */
const importanceOf = ({ state }: GraphTask) =>
  state === "completed" ? 0 : ["missing", "failed", "cancelled"].includes(state) ? 2 : 1;

/** Where to look for linked tasks, most telling first. */
const startingLanes = [
  "blocked",
  "in_progress",
  "reviewing",
  "review",
  "waiting",
  "failed",
  "ready",
  "completed",
  "cancelled",
] as const;

/** Walks dependencies in both directions, nearest first, and keeps at most `limit` tasks. */
class Walk {
  readonly found = new Map<string, Read>();
  more = false;
  private readonly ahead = new Map<string, { read: Read; links: string[] }>();

  constructor(
    private readonly store: Store,
    private readonly limit: number,
  ) {}

  /** Those of these tasks that have links. They and their neighbours are read together, to spare each walk a wait. */
  async linkedAmong(ids: string[]): Promise<string[]> {
    this.ahead.clear();
    const links = await this.readAhead(ids);
    await this.readAhead([...new Set(links.flat())].filter((id) => !this.ahead.has(id)).slice(0, this.limit));
    return ids.filter((_, at) => links[at]?.length);
  }

  private async readAhead(ids: string[]): Promise<string[][]> {
    const all = await mapTasks(this.store, ids, nodeOf);
    return Promise.all(
      all.map(async (read) => {
        const links = await this.linksOf(read.node);
        this.ahead.set(read.node.task_id, { read, links });
        return links;
      }),
    );
  }

  private async read(ids: string[]): Promise<Read[]> {
    const known = ids.flatMap((id) => this.ahead.get(id)?.read ?? []);
    return known.length === ids.length ? known : mapTasks(this.store, ids, nodeOf);
  }

  private async linksOf({ task_id, dependencies }: GraphTask): Promise<string[]> {
    const known = this.ahead.get(task_id)?.links;
    return known ?? [...dependencies, ...(await dependantLinks.read(this.store, task_id, this.limit))];
  }

  async from(id: string): Promise<void> {
    for (let next = [id]; ; ) {
      const unseen = [...new Set(next)].filter((each) => !this.found.has(each));
      const room = this.limit - this.found.size;
      if (unseen.length > room) this.more = true;
      if (unseen.length === 0 || room === 0) return;
      const read = await this.read(unseen.slice(0, MOST_EDGES));
      if (read.length > room) read.sort((a, b) => importanceOf(b.node) - importanceOf(a.node));
      const taken = read.slice(0, room);
      for (const each of taken) this.found.set(each.node.task_id, each);
      next = (await Promise.all(taken.map(({ node }) => this.linksOf(node)))).flat();
    }
  }

  async graph(): Promise<TaskGraph> {
    const all = [...this.found.values()];
    const stuck = await deadEndsOf(
      this.store,
      all.map(({ node, waits }) => [node.task_id, waits ? node.dependencies : []]),
    );
    const tasks = all.map(({ node }) => ({
      ...node,
      attention: stuck.has(node.task_id) ? ("stuck" as const) : node.attention,
      dependencies: node.dependencies.filter((id) => this.found.has(id)),
    }));
    return { tasks, more: this.more };
  }
}

export async function graphAround(store: Store, id: string, limit: number): Promise<TaskGraph> {
  const walk = new Walk(store, limit);
  await walk.from(id);
  if (walk.found.size === 1 && walk.found.get(id)?.node.state === "missing" && !walk.more) throw noSuchTask(id);
  return walk.graph();
}

/** Tasks that have a dependency or a dependant, starting from open work. */
export async function graphOfFleet(store: Store, limit: number): Promise<TaskGraph> {
  const walk = new Walk(store, limit);
  let isSample = false;
  for (const lane of startingLanes) {
    const rows = await laneRows(store, lane, { limit: limit + 1 });
    isSample ||= rows.length > limit;
    for (const id of await walk.linkedAmong(rows.map(({ id }) => id).filter((id) => !walk.found.has(id)))) {
      await walk.from(id);
      if (walk.more) return walk.graph();
    }
  }
  return { ...(await walk.graph()), more: isSample };
}
