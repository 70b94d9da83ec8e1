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

function ending({ outcome, state, spent, unchanged }: Extract<WorkEvent, { event: "ended" }>): string {
  if (spent && state === "failed") return "failed, with no attempts left";
  const what = `${endings[outcome]}${spent ? ", spending an attempt" : ""}${unchanged ? ", with no change to land" : ""}`;
  if (outcome === "reported" && state) return `${what} (now ${state.replace("_", " ")})`;
  return outcome === "fail" && state === "failed" ? `${what}, with no attempts left` : what;
}

function headline(event: WorkEvent): string {
  if (event.event === "resting") return `resting for ${Math.ceil(event.seconds)} s`;
  const what = event.event === "ended" ? ending(event) : event.review ? "reviewing" : "started";
  return `${event.task_id} (attempt ${event.attempt}) ${what}`;
}

export const describeWorkEvent = (event: WorkEvent, who = ""): string =>
  eventLine(who + headline(event), event.event === "claimed" ? event.title : event.message);

export function eventLine(what: string, detail: string): string {
  const brief = detail.slice(0, 160).replace(/\s+/g, " ").toWellFormed() + (detail.length > 160 ? "..." : "");
  const time = new Date().toTimeString().slice(0, 8);
  return safeLine(`${time}  ${what}${brief && `: ${brief}`}`);
}
