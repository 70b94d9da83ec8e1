import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { List, oneLine } from "../parts/agent-text.js";
import { Meter, StateIcon } from "../parts/marks.js";
import { Facts, Panel } from "../parts/page.js";
import { Ago, duration } from "../parts/time.js";
import { labelOf, spendingInWords } from "../parts/wording.js";
import { keyHref, taskHref } from "../shell/route.js";

const time = (iso: string | null) => iso && <Ago time={iso} />;

export function Details({ task }: { task: TaskView }) {
  const { parent, repeat, timezone, timeout, branch, usage, context_keys, artifacts } = task;
  const rows = {
    "Assigned to": task.assigned_to,
    "Assigned by": task.assigned_by,
    "Subtask of": parent && <a href={taskHref(parent)}>{oneLine(parent)}</a>,
    "Held by": task.holder,
    [task.lapsed ? "Lease ended" : "Lease ends"]: time(task.lease_expires_at),
    Progress: task.state === "in_progress" && task.progress_pct >= 0 && (
      <Meter percent={task.progress_pct} label="Progress" />
    ),
    Priority: labelOf(task.priority),
    Deadline: time(task.deadline),
    "Not before": time(task.not_before),
    Repeats: typeof repeat === "number" ? `Every ${duration(repeat)}` : repeat && `${repeat} (${timezone})`,
    "Time limit": timeout !== null && `${duration(timeout)} an attempt`,
    "Attempts used": `${task.attempts_used} of ${task.max_attempts}`,
    Spent: usage.tokens + usage.cost_usd > 0 && spendingInWords(usage),
    Branch: branch && (
      <div class="mono">
        <p>{branch.name}</p>
        <p class="muted">{branch.commit.slice(0, 10)}</p>
      </div>
    ),
    Created: time(task.created_at),
    Updated: time(task.updated_at),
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
  return (
    <Panel title="Details">
      <Facts rows={rows} />
    </Panel>
  );
}

const stageLooks = { Passed: "completed", Now: "in_review", "To come": "waiting" } as const;

export function Stages({ task: { stages, stage, state } }: { task: TaskView }) {
  const passed = state === "completed" ? stages.length : (stage ?? 0);
  return (
    <Panel title="Review stages">
      <ol class="padded">
        {stages.map((reviewer, at) => {
          const standing = at < passed ? "Passed" : at === stage ? "Now" : "To come";
          return (
            <li key={at} class="row">
              <StateIcon state={stageLooks[standing]} />
              {reviewer} <span class="muted small end">{standing}</span>
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}
