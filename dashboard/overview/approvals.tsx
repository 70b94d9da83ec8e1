import type { Board } from "../../src/fleet/board.js";
import { StepsOn } from "../actions/task-buttons.js";
import { oneLine, useGrowing } from "../parts/agent-text.js";
import { Panel } from "../parts/page.js";
import { taskHref } from "../shell/route.js";

/** The inbox has these too, but only until their notice is acknowledged. */
export function Approvals({ approvals }: Pick<Board, "approvals">) {
  const [shown, more] = useGrowing(approvals.length, 5, "task");
  if (approvals.length === 0) return null;
  return (
    <Panel title="Awaiting approval" aside={more}>
      <ul class="rows attention">
        {approvals.slice(0, shown).map(({ task_id, title }) => (
          <li key={task_id}>
            <div>
              <a class="title" href={taskHref(task_id)}>
                {oneLine(title || task_id)}
              </a>
            </div>
            <StepsOn id={task_id} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
