import { ListFilter } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import { taskStates } from "../../src/fleet/tasks/task.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { TaskFilter } from "../../src/fleet/tasks/views/list-tasks.js";
import { mayWrite } from "../api/session.js";
import { useLoad } from "../api/use-query.js";
import { NoTasks } from "../overview/overview.js";
import { inQuotes, oneLine } from "../parts/agent-text.js";
import { Filter, Pager } from "../parts/controls.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { StateBadge } from "../parts/marks.js";
import { Ago } from "../parts/time.js";
import { labelOf } from "../parts/wording.js";
import { href, type Params, taskHref } from "../shell/route.js";
import { filterOf, findTasks } from "./find-tasks.js";
import { SelectionBar, useSelection } from "./selection.js";
import { personOn, TaskFlags } from "./task-flags.js";
import { AssigneeFilter, TasksPage } from "./tasks-page.js";

export function TaskList({ board, params }: { board: Board | undefined; params: Params }) {
  const { state, assignee, assigner, parent, cursor } = params;
  const filter = filterOf(params);
  const isFiltered = Object.values(filter).some(Boolean);
  const key = href("list", params);
  const query = useLoad(key, (signal) => findTasks(params, 50, signal), ["task"]);
  const tools = (
    <>
      <AssigneeFilter board={board} value={assignee} />
      <Filter
        param="assigner"
        label="Assigner"
        value={assigner}
        options={board?.agents.map(({ id }) => id) ?? []}
        labelOf={(id) => `By ${id}`}
      />
      <Filter param="state" label="State" value={state} options={taskStates} labelOf={labelOf} />
      {parent && (
        <Filter
          param="parent"
          label="Parent"
          value={parent}
          options={[]}
          labelOf={(id) => `Subtasks of ${inQuotes(id)}`}
        />
      )}
    </>
  );
  const empty = (
    <div class="panel">{isFiltered || cursor ? <Empty icon={ListFilter} title="No task matches" /> : <NoTasks />}</div>
  );
  return (
    <TasksPage tools={tools}>
      <Loaded query={query}>
        {(page) => (
          <>
            {page.tasks.length > 0 ? (
              <Table key={key} tasks={page.tasks} filter={isFiltered && (cursor || page.cursor) ? filter : undefined} />
            ) : (
              empty
            )}
            <Pager current={cursor} next={page.cursor} />
          </>
        )}
      </Loaded>
    </TasksPage>
  );
}

function Table({ tasks, filter }: { tasks: TaskView[]; filter: TaskFilter | undefined }) {
  const selection = useSelection(tasks);
  const box = (label: string, covered: TaskView[]) => (
    <input
      type="checkbox"
      aria-label={label}
      checked={covered.every((task) => selection.tasks.includes(task))}
      onChange={(event) => selection.set(covered, event.currentTarget.checked)}
    />
  );
  return (
    <>
      <div class="panel">
        <table class="table">
          <thead>
            <tr>
              {mayWrite() && <td class="tick">{box("Select all on this page", tasks)}</td>}
              <th>Task</th>
              <th class="medium widest-only">Id</th>
              <th class="short wide-only">State</th>
              <th class="short wide-only">With</th>
              <th class="tiny widest-only right">Updated</th>
            </tr>
          </thead>
          <tbody>
            {tasks.map((task) => (
              <tr key={task.task_id}>
                {mayWrite() && <td class="tick">{box(`Select ${oneLine(task.title || task.task_id)}`, [task])}</td>}
                <Cells task={task} />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {selection.tasks.length > 0 && <SelectionBar selection={selection} filter={filter} />}
    </>
  );
}

function Cells({ task }: { task: TaskView }) {
  return (
    <>
      <td>
        <div class="flags">
          <a class="title" href={taskHref(task.task_id)}>
            {oneLine(task.title || task.task_id)}
          </a>
          <span class="narrow-only">
            <StateBadge state={task.state} />
          </span>
          <TaskFlags task={task} />
        </div>
      </td>
      <td class="widest-only mono muted">{oneLine(task.task_id)}</td>
      <td class="wide-only">
        <StateBadge state={task.state} />
      </td>
      <td class="wide-only">{personOn(task)}</td>
      <td class="widest-only muted right">
        <Ago time={task.updated_at} />
      </td>
    </>
  );
}
