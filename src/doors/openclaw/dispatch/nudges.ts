import { toolName } from "../../../briefing/tool-calls.js";
import type { Message } from "../../../fleet/mail/message.js";
import type { AgentConnections } from "../agent-connections.js";
import { type Host, mainSessionOf, PLUGIN_ID } from "../host.js";
import { entryOf, type LedgerState } from "./ledger.js";
import { MINUTE } from "./wake-limits.js";

/** The host does not say when a nudged turn ends. It counts as going on for this long after its last sign of life. */
export const NUDGED_TURN_MS = 15 * MINUTE;

/** Mail that arrives sooner after a nudge shares the next one. */
const NUDGE_GAP_MS = MINUTE;

const MOST_MAIL = 1000;

/** The mail that would be news to an agent, if it is time to tell it. Each message is news once. */
export async function newMail(connections: AgentConnections, state: LedgerState, agent: string): Promise<Message[]> {
  const last = entryOf(state.nudged, agent, { time: 0, ids: [] });
  if (Math.abs(Date.now() - last.time) < NUDGE_GAP_MS) return [];
  const { messages } = await connections.call(agent, "mail.inbox", { limit: MOST_MAIL });
  const told = new Set(last.ids);
  last.ids = messages.map(({ message_id }) => message_id).filter((id) => told.has(id));
  // What an agent did itself is no news to it.
  return messages.filter(({ message_id, sender }) => !told.has(message_id) && sender !== agent);
}

export function noteNudged(state: LedgerState, agent: string, mail: Message[]): void {
  const last = entryOf(state.nudged, agent, { time: 0, ids: [] });
  last.time = Date.now();
  last.ids.push(...mail.map(({ message_id }) => message_id));
}

/** The host shows this as a system message, so it holds nothing that a sender wrote. */
export function nudge(host: Host, agentId: string, count: number): void {
  const to = { agentId, sessionKey: mainSessionOf(host, agentId) };
  const text = `You have ${count} new message${count === 1 ? "" : "s"} from the fleet. Read with ${toolName("mail.inbox")}, act, then acknowledge with ${toolName("mail.ack")}. Reply only if the sender needs an answer.`;
  host.runtime.system.enqueueSystemEvent(text, to);
  // Of the host's sources, this one also wakes an agent whose heartbeats are off.
  host.runtime.system.requestHeartbeat({ source: "hook", intent: "immediate", reason: `hook:${PLUGIN_ID}`, ...to });
}
