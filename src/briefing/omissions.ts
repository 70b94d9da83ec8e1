import { dependenciesOf, idOf } from "../fleet/tasks/task.js";
import type { Fitted, Line } from "./fit.js";
import type { Facts } from "./gather.js";
import type { Omission } from "./result.js";
import type { Wording } from "./wording.js";

export const CUT_TEXTS = "cut texts";

/** Everything that the agent would see with no limits, and does not. */
export function omissionsOf(facts: Facts, lines: Line[], fitted: Map<Line, Fitted>, wording: Wording): Omission[] {
  const { agent } = facts.actor;
  const listings: Record<string, string> = {
    "held tasks": wording.call("task.list", { holder: agent }),
    "claimable tasks": wording.call("task.list", { claimable: true }),
    assignments: wording.call("task.list", { assigned_by: agent }),
    messages: wording.call("mail.inbox"),
  };
  const byKind = new Map<string, Omission>();
  const note = (what: string, count: number, how = "", more = false) => {
    if (count === 0 && !more) return;
    const omission = byKind.get(what) ?? { what, count: 0, more, how: listings[what] ?? how };
    byKind.set(what, { ...omission, count: omission.count + count, more: more || omission.more });
  };
  for (const line of lines) {
    if (fitted.get(line)?.isCut) note(CUT_TEXTS, 1, line.whole);
    // What is under a line that was left out goes with that line.
    else if (!fitted.has(line) && (!line.under || fitted.has(line.under))) {
      note(line.kind, 1, line.kind === "next steps" ? wording.call("brief") : line.whole);
    }
  }
  for (const { task, inputs, upstream, moreSubtasks } of facts.detailed) {
    const show = wording.call("task.show", { task_id: idOf(task) });
    note("inputs", new Set(task.assignment.context_keys).size - inputs.length, show);
    note("upstream results", dependenciesOf(task.assignment).length - upstream.length, show);
    note("subtasks", 0, show, moreSubtasks);
  }
  note("held tasks", 0, "", facts.more.held);
  note("claimable tasks", Number(facts.more.claimable), "", facts.more.claimable);
  note("assignments", 0, "", facts.assignments.more);
  note("messages", Number(facts.more.mail), "", facts.more.mail);
  note("findings", 0, wording.call("search", { query: "WORDS" }), facts.more.findings);
  return [...byKind.values()];
}

/** The briefing's last line, from its fullest form to its shortest. A cut text says so itself. */
export function footers(omitted: Omission[]): string[] {
  const unseen = omitted.filter(({ what }) => what !== CUT_TEXTS);
  if (unseen.length === 0) return [""];
  const counted = ({ what, count, more }: Omission) =>
    `${what}: ${more ? (count ? `${count} or more` : "perhaps more") : count}`;
  const withCalls = unseen.map((omission) =>
    omission.what === "next steps" ? counted(omission) : `${counted(omission)} (${omission.how})`,
  );
  return [
    `Left out (raise max_tokens for more): ${withCalls.join("; ")}`,
    `Left out (raise max_tokens for more): ${unseen.map(counted).join("; ")}`,
    "Left out more: raise max_tokens",
  ];
}
