import type { WorkEvent } from "../../worker/work-options.js";
import { safeLine } from "./safe-text.js";

const endings = {
  completed: "done",
  failed: "failed",
  blocked: "blocked",
  pass: "passed",
  fail: "failed its review",
  released: "handed back",
  reported: "reported by the command",
  lost: "stopped",
};

function headline(event: WorkEvent): string {
  if (event.event === "resting") return `resting for ${Math.ceil(event.seconds)} s`;
  const what = event.event === "ended" ? endings[event.outcome] : event.review ? "reviewing" : "started";
  return `${event.task_id} (attempt ${event.attempt}) ${what}`;
}

export const describeWorkEvent = (event: WorkEvent, who = ""): string =>
  eventLine(who + headline(event), event.event === "claimed" ? event.title : event.message);

export function eventLine(what: string, detail: string): string {
  const brief = detail.slice(0, 160).replace(/\s+/g, " ").toWellFormed() + (detail.length > 160 ? "..." : "");
  const time = new Date().toTimeString().slice(0, 8);
  return safeLine(`${time}  ${what}${brief && `: ${brief}`}`);
}
