import { flagWords } from "../briefing/command-lines.js";
import { countUnread } from "../fleet/mail/inboxes.js";
import { quoted } from "../fleet/refusal.js";
import { OPERATOR } from "../memory/calls/call.js";
import { type CheckContext, type Finding, MOST_LISTED } from "./finding.js";

/** Mail stays until it is acknowledged, so an agent that never reads its own fills the store. */
export async function checkMail({ call, command }: CheckContext): Promise<Finding[]> {
  const { store, roster } = call.engine;
  const summary = await store.read((backend) => backend.summary());
  const recipients = [OPERATOR, ...(await roster.agents(summary)).keys()];
  const counts = Object.entries(await countUnread(store, recipients, summary.counters)).sort(([, a], [, b]) => b - a);
  const [fullest] = counts;
  if (!fullest) return [];
  const listed = counts.slice(0, MOST_LISTED).map(([recipient, count]) => `${count} for ${quoted(recipient)}`);
  const rest = counts.length > MOST_LISTED ? `, and some for ${counts.length - MOST_LISTED} others` : "";
  const message = `Unacknowledged mail: ${listed.join(", ")}${rest}. It stays until it is acknowledged. An admin can do that for a recipient who never will.`;
  const fix = command("mail", "ack", "--all", ...flagWords("--recipient", fullest[0]));
  return [{ severity: "advice", check: "mail", message, fix }];
}
