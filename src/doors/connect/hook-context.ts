// What a connected host's hooks add to its model's context.
import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { MOST_PENDING } from "../../briefing/pending.js";
import { toolName } from "../../briefing/tool-calls.js";
import type { Surroundings } from "../../config/find-store.js";
import type { Connection } from "../../operations/connection.js";
import { quote } from "../../text/invisible.js";

/** The user is waiting on a hook, so a store that is away is soon given up on. */
const PATIENCE_MS = 10_000;

/** A host's files may be copied to another checkout, and a worker's run is another agent's. */
export const isUsersSession = (project: string, { cwd, env }: Surroundings): boolean =>
  !env.MEMORY_SYNC_ATTEMPT && `${realpathSync(cwd)}${sep}`.startsWith(`${project}${sep}`);

export async function contextFor(event: string, connection: Connection, agent: string): Promise<string | undefined> {
  const options = { agent, signal: AbortSignal.timeout(PATIENCE_MS) };
  if (event === "SessionStart") {
    const { text } = await connection.call("brief", { wording: "tools" }, options);
    return `You are ${quote(agent)} in a memory-sync fleet, which the fleet_* tools reach. Your briefing:\n${text}`;
  }
  const { mail } = await connection.call("pending", {}, options);
  if (mail === 0) return undefined;
  const count = mail < MOST_PENDING ? mail : `${mail} or more`;
  return `You have ${count} unread fleet mail. Read it with ${toolName("mail.inbox")}, then call ${toolName("mail.ack")}.`;
}
