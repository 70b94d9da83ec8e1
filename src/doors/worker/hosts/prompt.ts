import type { Run } from "../program.js";
import type { Host } from "./host.js";

/** Room for a task's whole description and its story, which the default briefing would cut. */
const BRIEFING_TOKENS = 8000;

const WORK = `Do this task in the current folder. End by calling fleet_task_update with status "completed" and what you did, "failed" and why, or "blocked" and your question.`;
const REVIEW = `Review this task's work. End by calling fleet_task_audit with the verdict "pass" or "fail", and your findings.`;
const UNATTENDED = "Nobody reads your replies, and only that call counts.";

/** Some hosts hide a tool that is not allowed, so only the model can tell that it lacks one. */
function whenDenied({ allow }: Host, review: boolean): string {
  if (review) return "If a tool that you cannot do without is denied, say which, and stop with no verdict.";
  const [edit, command] = [allow({ edit: true }), allow({ commands: ["COMMAND"] })].map((args) => JSON.stringify(args));
  return `If a tool that you cannot do without is denied or missing, report "blocked", and say what this worker's args need: ${edit} to edit, or ${command} to run a command.`;
}

export async function promptFor(run: Run, host: Host, instructions: string | undefined): Promise<string> {
  const { agent, claim, note } = run;
  const request = { task_id: claim.task.task_id, wording: "tools", max_tokens: BRIEFING_TOKENS } as const;
  const { text } = await run.call("brief", request);
  // A briefing quotes agents' text as JSON, in which this is the same text.
  const inert = (part: string) => (host.attachesMentions ? part.replaceAll("@", "\\u0040") : part);
  const opening = `You are ${JSON.stringify(agent)}, working unattended in a fleet of agents.`;
  const parts = [
    `${inert(opening)} ${claim.review ? REVIEW : WORK} ${UNATTENDED} ${whenDenied(host, claim.review)}`,
    instructions,
    inert(note ?? ""),
    inert(text),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
