import { Workflow } from "lucide-preact";
import type { GraphTask, TaskGraph } from "../../src/fleet/tasks/views/neighbourhood.js";
import { call } from "../api/request.js";
import { useLoad } from "../api/use-query.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { counted } from "../parts/wording.js";
import { href } from "../shell/route.js";
import { filterOf } from "./find-tasks.js";
import { DependencyGraph } from "./graph.js";
import { TasksPage } from "./tasks-page.js";

const MOST_TASKS = 60;

/** The tasks that have this problem, each with its dependencies. They may lie anywhere in a large graph. */
async function loadTroubled(attention: string, signal: AbortSignal): Promise<TaskGraph> {
  const listed = await call("task.list", { ...filterOf({ attention }), limit: MOST_TASKS }, signal);
  const found = new Map<string, GraphTask>();
  const drawn = new Set<string>();
  for (const { task_id } of listed.tasks) {
    if (drawn.size >= MOST_TASKS) break;
    const { tasks } = await call("task.graph", { task_id, limit: 20 }, signal);
    for (const task of tasks) if (task.task_id === task_id || !found.has(task.task_id)) found.set(task.task_id, task);
    for (const id of [task_id, ...(found.get(task_id)?.dependencies ?? [])]) drawn.add(id);
  }
  const tasks = [...found.values()]
    .filter(({ task_id }) => drawn.has(task_id))
    .map((task) => ({ ...task, dependencies: task.dependencies.filter((id) => drawn.has(id)) }));
  return { tasks, more: listed.cursor !== null || drawn.size >= MOST_TASKS };
}

export function GraphPage({ around, attention }: { around: string | undefined; attention: string | undefined }) {
  const load = (signal: AbortSignal) =>
    attention ? loadTroubled(attention, signal) : call("task.graph", { task_id: around, limit: MOST_TASKS }, signal);
  const query = useLoad(JSON.stringify([around, attention]), load, ["task"]);
  const { tasks = [], more } = query.data ?? {};
  const tools = tasks.length > 0 && (
    <span class="muted">
      {counted(tasks.length, attention ? "task" : "linked task")}
      {more && ". There may be more: open a task to see those around it."}{" "}
      {around && <a href={href("graph")}>Show the whole fleet</a>}
    </span>
  );
  return (
    <TasksPage tools={tools}>
      <div class="panel">
        <Loaded query={query}>
          {() =>
            tasks.length > 0 ? (
              <DependencyGraph tasks={tasks} current={around} />
            ) : attention ? (
              <Empty icon={Workflow} title="No task matches" />
            ) : (
              <Empty icon={Workflow} title={more ? "No dependencies among the first tasks" : "No dependencies yet"}>
                When a task depends on others, they appear here with arrows between them.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </TasksPage>
  );
}
