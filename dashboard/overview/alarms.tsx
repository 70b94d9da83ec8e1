import { TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Board } from "../../src/fleet/board.js";
import { ActionButton } from "../actions/action-button.js";
import type { Form } from "../actions/draft.js";
import type { Outcome } from "../actions/toast.js";
import { isAdmin, mayWrite, ownName } from "../api/session.js";
import { oneLine } from "../parts/agent-text.js";
import { counted } from "../parts/wording.js";
import { href } from "../shell/route.js";
import { cancelManyForm, reachOf } from "../tasks/change-many.js";

/** Trouble that is no one task's. */
export function Alarms({ alerts, floods }: Pick<Board, "alerts" | "floods">) {
  return (
    <>
      {[...new Set(alerts)].map((text) => (
        <Alarm key={text} text={text} />
      ))}
      {floods.map(({ agent, open_tasks }) => (
        <Alarm
          key={agent}
          text={`${oneLine(agent)} has ${counted(open_tasks, "assignment")} still open, and may be looping.`}
        >
          <a class="button" href={href("list", { assigner: agent })}>
            See them
          </a>
          {(isAdmin() || (mayWrite() && agent === ownName())) && (
            <ActionButton run={() => askToCancel(agent)}>Cancel them…</ActionButton>
          )}
        </Alarm>
      ))}
    </>
  );
}

async function askToCancel(assigned_by: string): Promise<Outcome | Form> {
  const reach = await reachOf("task.cancel", { assigned_by }, null);
  if (reach.count === 0) return { text: `${oneLine(assigned_by)} has no task left to cancel.` };
  return cancelManyForm(reach, [`Open or failed, and assigned by ${assigned_by}`]);
}

function Alarm({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="callout tone-amber">
      <TriangleAlert />
      <p>{text}</p>
      <div class="steps">{children}</div>
    </div>
  );
}
