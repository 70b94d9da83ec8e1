import type { AgentEvent } from "../../up/agent-event.js";
import { describeWorkEvent, eventLine } from "./work-events.js";

const landings = {
  landed: "landed",
  conflict: "sent back",
  failed: "failed the check",
  obstacle: "must wait",
  stopped: "stopped",
};

export function describeAgentEvent(event: AgentEvent): string {
  const who = `${event.agent}  `;
  if (event.event === "crashed") return eventLine(`${who}restarts in ${Math.ceil(event.seconds)} s`, event.message);
  if (event.event !== "landing") return describeWorkEvent(event, who);
  const what = landings[event.outcome] + (event.state === "failed" ? ", with no attempts left" : "");
  return eventLine(`${who}${event.task_id} (attempt ${event.attempt}) ${what}`, event.message);
}
