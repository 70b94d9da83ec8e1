import { CircleCheck } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import { NextSteps } from "../actions/task-buttons.js";
import { oneLine } from "../parts/agent-text.js";
import { Empty } from "../parts/empty.js";
import { Priority, ProblemBadge } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { counted, labelOf } from "../parts/wording.js";
import { href, refine, taskHref } from "../shell/route.js";
import { Why } from "../tasks/why.js";

type Troubled = Board["attention"][number];

const FIRST_ROWS = 6;

/** The first of each kind is among them, so that many of one kind hide no other. */
function firstOf(attention: Troubled[]): Troubled[] {
  const leaders = attention.filter(({ problem }, at) => problem !== attention[at - 1]?.problem);
  const first = [...new Set([...leaders, ...attention])].slice(0, FIRST_ROWS);
  return attention.filter((task) => first.includes(task));
}

export function Attention({ board: { attention, more }, isOpen }: { board: Board; isOpen: boolean }) {
  const total = more ? `More than ${attention.length} tasks` : counted(attention.length, "task");
  return (
    <Panel title="Needs attention" aside={attention.length > 0 && <span class="muted">{total}</span>}>
      {attention.length === 0 ? (
        <Empty icon={CircleCheck} title="All clear">
          Nothing is blocked, failed, overdue, lapsed or stuck.
        </Empty>
      ) : (
        <ul class="rows attention">
          {(isOpen ? attention : firstOf(attention)).map((task) => (
            <Row key={task.task_id} task={task} />
          ))}
        </ul>
      )}
      {!isOpen && attention.length > FIRST_ROWS && (
        <button type="button" class="panel-foot more" onClick={() => refine({ attention: "all" })}>
          Show {attention.length - FIRST_ROWS} more
        </button>
      )}
      {isOpen && more && (
        <p class="record-foot">
          <span class="muted">See all that are:</span>
          {[...new Set(attention.map(({ problem }) => problem))].map((problem) => (
            <a key={problem} href={href("list", { attention: problem })}>
              {labelOf(problem)}
            </a>
          ))}
        </p>
      )}
    </Panel>
  );
}

function Row({ task }: { task: Troubled }) {
  const { problem, deadline } = task;
  return (
    <li>
      <ProblemBadge problem={problem} />
      <div>
        <div class="row">
          <a class="title" href={taskHref(task.task_id)}>
            {oneLine(task.title || task.task_id)}
          </a>
          <Priority priority={task.priority} />
        </div>
        <p class="muted two-lines">
          {problem === "overdue" && deadline && (
            <>
              Due <Ago time={deadline} />.{" "}
            </>
          )}
          <Why task={task} standing={task} />
        </p>
      </div>
      <NextSteps task={task} standing={task} />
    </li>
  );
}
