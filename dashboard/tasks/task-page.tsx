import type { TaskDetail } from "../../src/fleet/tasks/show-task.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { AssignDialog } from "../actions/assign-dialog.js";
import { dialog } from "../actions/dialog.js";
import { MessageButton } from "../actions/message-dialog.js";
import { CancelButton, ReleaseButton, RetryButton } from "../actions/task-buttons.js";
import { mayWrite } from "../api/session.js";
import { useQuery } from "../api/use-query.js";
import { List, oneLine, Prose } from "../parts/agent-text.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { looks, Meter, StateBadge, StateIcon } from "../parts/marks.js";
import { Facts, Page, Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { labelOf } from "../parts/wording.js";
import { href, keyHref } from "../shell/route.js";
import { DependencyGraph } from "./graph.js";
import { personOn, TaskFlags } from "./task-flags.js";
import { Timeline } from "./timeline.js";
import { Why } from "./why.js";

export function TaskPage({ id }: { id: string }) {
  const query = useQuery("task.show", { task_id: id }, ["task"]);
  const task = query.data?.task;
  const summary = task && (
    <>
      <StateBadge state={task.state} />
      <TaskFlags task={task} />
      <span class="mono clipped">{id}</span>
    </>
  );
  const isMissing = query.error?.code === "not_found";
  const assign = isMissing && mayWrite() && (
    <button type="button" class="button primary" onClick={() => dialog.set(<AssignDialog id={id} />)}>
      Assign it
    </button>
  );
  return (
    <Page
      title={oneLine(task?.title || id)}
      back={{ href: href("tasks"), label: "Tasks" }}
      summary={summary}
      actions={task ? <Actions task={task} /> : assign}
    >
      {isMissing ? (
        <div class="panel">
          <Empty icon={looks.missing.icon} title="There is no task with this id">
            Tasks that depend on it wait until it is assigned and completed.
          </Empty>
        </div>
      ) : (
        <Loaded query={query}>{(detail) => <Detail {...detail} />}</Loaded>
      )}
    </Page>
  );
}

function Actions({ task }: { task: TaskView }) {
  return (
    <>
      <MessageButton label="Message" recipient={personOn(task)} subject={oneLine(task.title)} task_id={task.task_id} />
      <ReleaseButton task={task} />
      <RetryButton task={task} />
      <CancelButton task={task} />
    </>
  );
}

function Detail({ task, why, dependants, timeline }: TaskDetail) {
  return (
    <>
      <p class={`callout tone-${task.lapsed ? "red" : looks[task.state].tone}`}>
        <StateIcon state={task.state} />
        <span>
          <Why task={task} why={why} />
        </span>
      </p>
      <div class="columns">
        <div class="stack">
          {task.description && (
            <Panel title="Description">
              <div class="padded">
                <Prose text={task.description} />
              </div>
            </Panel>
          )}
          {task.dependencies.length + dependants.length > 0 && <Dependencies id={task.task_id} />}
          <Timeline events={timeline} />
        </div>
        <Panel title="Details">
          <Details task={task} />
        </Panel>
      </div>
    </>
  );
}

function Dependencies({ id }: { id: string }) {
  const query = useQuery("task.graph", { task_id: id, limit: 30 }, ["task"]);
  return (
    <Panel title="Dependencies" aside={<a href={href("graph", { id })}>Open in the graph</a>}>
      <Loaded query={query}>
        {({ tasks }) => {
          const own = tasks.find(({ task_id }) => task_id === id)?.dependencies ?? [];
          const isNear = (other: string) => other === id || own.includes(other);
          const near = tasks
            .filter((task) => isNear(task.task_id) || task.dependencies.includes(id))
            .map((task) => ({
              ...task,
              dependencies: task.dependencies.filter((each) => each === id || task.task_id === id),
            }));
          return <DependencyGraph tasks={near} current={id} />;
        }}
      </Loaded>
    </Panel>
  );
}

function Details({ task }: { task: TaskView }) {
  const { lease_expires_at, deadline, context_keys, artifacts } = task;
  const rows = {
    "Assigned to": task.assigned_to,
    "Assigned by": task.assigned_by,
    Reviewer: task.stages.join(", ") || null,
    "Held by": task.holder,
    [task.lapsed ? "Lease ended" : "Lease ends"]: lease_expires_at && <Ago time={lease_expires_at} />,
    Progress: task.state === "in_progress" && task.progress_pct >= 0 && (
      <Meter percent={task.progress_pct} label="Progress" />
    ),
    Priority: labelOf(task.priority),
    Deadline: deadline && <Ago time={deadline} />,
    "Attempts used": `${task.attempts_used} of ${task.max_attempts}`,
    Created: <Ago time={task.created_at} />,
    Updated: <Ago time={task.updated_at} />,
    Context: context_keys.length > 0 && (
      <List class="mono" items={context_keys}>
        {(key) => <a href={keyHref(key)}>{key}</a>}
      </List>
    ),
    Artifacts: artifacts.length > 0 && (
      <List class="mono" items={artifacts}>
        {oneLine}
      </List>
    ),
  };
  return <Facts rows={rows} />;
}
