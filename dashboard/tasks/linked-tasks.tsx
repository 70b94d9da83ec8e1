import type { GraphTask } from "../../src/fleet/tasks/views/neighbourhood.js";
import type { TaskDetail } from "../../src/fleet/tasks/views/show-task.js";
import { useQuery } from "../api/use-query.js";
import { List, oneLine } from "../parts/agent-text.js";
import { Loaded } from "../parts/loaded.js";
import { StateBadge } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { counted } from "../parts/wording.js";
import { href, taskHref } from "../shell/route.js";
import { DependencyGraph, holdsUp } from "./graph.js";

export function Subtasks({ detail: { task, subtasks } }: { detail: TaskDetail }) {
  if (subtasks.length === 0) return null;
  return (
    <Panel title="Subtasks" aside={<a href={href("list", { parent: task.task_id })}>Open as a list</a>}>
      <List class="rows" items={subtasks}>
        {({ task_id, title, state }) => (
          <>
            <a class="title" href={taskHref(task_id)}>
              {oneLine(title || task_id)}
            </a>
            <span class="end">
              <StateBadge state={state} />
            </span>
          </>
        )}
      </List>
    </Panel>
  );
}

const MOST_ON_A_SIDE = 4;

/** What holds it up is drawn before what is under way, and that before what is done. */
const rank = (task: GraphTask) => (holdsUp(task) ? 0 : task.state === "completed" ? 2 : 1);

function nearestTo(id: string, tasks: GraphTask[]): GraphTask[] {
  const own = tasks.find(({ task_id }) => task_id === id);
  if (!own) return [];
  const first = (side: GraphTask[]) => side.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_ON_A_SIDE);
  const before = first(tasks.filter(({ task_id }) => own.dependencies.includes(task_id)));
  const after = first(tasks.filter(({ dependencies }) => dependencies.includes(id)));
  return [
    ...before.map((task) => ({ ...task, dependencies: [] })),
    { ...own, dependencies: before.map(({ task_id }) => task_id) },
    ...after.map((task) => ({ ...task, dependencies: [id] })),
  ];
}

export function Dependencies({ detail: { task, dependants } }: { detail: TaskDetail }) {
  const id = task.task_id;
  const linked = 1 + new Set(task.dependencies).size + dependants.length;
  const query = useQuery("task.graph", { task_id: id, limit: Math.min(linked, 1000) }, ["task"]);
  return (
    <Panel title="Dependencies" aside={<a href={href("graph", { id })}>Open in the graph</a>}>
      <Loaded query={query}>
        {({ tasks }) => {
          const near = nearestTo(id, tasks);
          const rest = linked - near.length;
          return (
            <>
              <DependencyGraph tasks={near} current={id} />
              {rest > 0 && <p class="record-foot muted small">And {counted(rest, "more task")}</p>}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
