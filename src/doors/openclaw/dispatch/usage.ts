import type { Usage } from "../../worker/program.js";
import type { Host } from "../host.js";

/** The most that the host gives. */
const MOST_MESSAGES = 1000;

/** What the model's replies in a session have used since the time `after`. As for a worker, cache reads are not counted. */
export async function usageSince(
  host: Host,
  sessionKey: string,
  after: number,
): Promise<{ usage: Usage; until: number }> {
  const { messages } = await host.runtime.subagent.getSessionMessages({ sessionKey, limit: MOST_MESSAGES });
  let [tokens, cost_usd, until] = [0, 0, after];
  for (const { usage, timestamp = 0 } of messages) {
    if (!usage || timestamp <= after) continue;
    tokens += (usage.input ?? 0) + (usage.cacheWrite ?? 0) + (usage.output ?? 0);
    cost_usd += Math.max(0, usage.cost?.total ?? 0);
    until = Math.max(until, timestamp);
  }
  return { usage: { tokens, cost_usd }, until };
}
