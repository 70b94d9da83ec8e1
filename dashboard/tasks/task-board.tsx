import type { Board } from "../../src/fleet/board.js";
import { type TaskState, taskStates } from "../../src/fleet/tasks/task.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { useLoad } from "../api/use-query.js";
import { NoTasks } from "../overview/overview.js";
import { oneLine } from "../parts/agent-text.js";
import { Loaded } from "../parts/loaded.js";
import { Meter, StateIcon } from "../parts/marks.js";
import { Ago } from "../parts/time.js";
import { formatCount, labelOf } from "../parts/wording.js";
import { href, type Params, taskHref } from "../shell/route.js";
import { findTasks } from "./find-tasks.js";
import { personOn, TaskFlags } from "./task-flags.js";
import { AssigneeFilter, TasksPage } from "./tasks-page.js";

/** A state that work strays into shares a column with its neighbour, and shows only while it has tasks. */
const columns: TaskState[][] = [
  ["waiting"],
  ["ready"],
  ["in_progress", "blocked"],
  ["in_review"],
  ["completed", "failed", "cancelled"],
];
const strays: TaskState[] = ["blocked", "failed", "cancelled"];

async function loadLanes(filters: Params, signal: AbortSignal) {
  const lanes = taskStates.map(async (state) => {
    const limit = strays.includes(state) || state === "completed" ? 5 : 15;
    return [state, await findTasks({ ...filters, state }, limit, signal)] as const;
  });
  return new Map(await Promise.all(lanes));
}

export function TaskBoard({ board, params: { assignee, attention } }: { board: Board | undefined; params: Params }) {
  const filters = { assignee, attention };
  const isFiltered = Boolean(assignee || attention);
  const query = useLoad(JSON.stringify(filters), (signal) => loadLanes(filters, signal), ["task"]);
  return (
    <TasksPage tools={<AssigneeFilter board={board} value={assignee} />}>
      <Loaded query={query}>
        {(lanes) => {
          if (!isFiltered && [...lanes.values()].every(({ tasks }) => tasks.length === 0)) {
            return (
              <div class="panel">
                <NoTasks />
              </div>
            );
          }
          const lane = (state: TaskState) => {
            const { tasks = [], cursor = null } = lanes.get(state) ?? {};
            if (tasks.length === 0 && strays.includes(state)) return null;
            const total = cursor === null ? tasks.length : isFiltered ? undefined : board?.counts[state];
            return <Lane key={state} {...{ state, tasks, total, filters }} />;
          };
          return (
            <div class="board">
              {columns.map((states) => (
                <div key={states[0]} class={states[0]}>
                  {states.map(lane)}
                </div>
              ))}
            </div>
          );
        }}
      </Loaded>
    </TasksPage>
  );
}

interface LaneProps {
  state: TaskState;
  tasks: TaskView[];
  /** Undefined when it is only known to be more than are shown. */
  total: number | undefined;
  filters: Params;
}

function Lane({ state, tasks, total, filters }: LaneProps) {
  return (
    <section class="lane" aria-label={labelOf(state)}>
      <h2 class="row">
        <StateIcon state={state} />
        {labelOf(state)} <span class="muted">{total === undefined ? `${tasks.length}+` : formatCount(total)}</span>
      </h2>
      {tasks.map((task) => (
        <Card key={task.task_id} task={task} />
      ))}
      {total !== tasks.length && (
        <a class="more" href={href("list", { state, ...filters })}>
          See all
        </a>
      )}
    </section>
  );
}

function Card({ task }: { task: TaskView }) {
  const isTroubled = task.state === "blocked" || task.state === "failed";
  return (
    <a class="card" href={taskHref(task.task_id)}>
      <span class="title">{oneLine(task.title || task.task_id)}</span>
      {isTroubled && task.message && <span class="muted small two-lines">{oneLine(task.message)}</span>}
      <span class="flags">
        <TaskFlags task={task} />
      </span>
      {task.state === "in_progress" && task.progress_pct >= 0 && <Meter percent={task.progress_pct} label="Progress" />}
      <span class="row muted small">
        <span>{personOn(task)}</span>
        <span class="end">
          <Ago time={task.updated_at} />
        </span>
      </span>
    </a>
  );
}
