import { hasCode } from "../errors.js";
import { limits } from "../limits.js";
import type { Change } from "../storage/backend.js";
import type { Store } from "../storage/store.js";
import { type CheckContext, type Finding, freeFolder } from "./finding.js";

/** Past these, agents spend their time waiting for each other to rewrite the file. */
const FILE_STORE = { agents: 3, changesPerMinute: 100, bytes: limits.fileStoreBytes / 2 };

export async function checkLoad({ call, command }: CheckContext): Promise<Finding[]> {
  const { store } = call.engine;
  if (store.location.backend !== "file") return [];
  const { bytes } = await store.read((backend) => backend.summary());
  const busiest = busiestMinute(await wholeLog(store));
  const signs = [
    busiest.agents >= FILE_STORE.agents && `${busiest.agents} agents used it within one minute`,
    busiest.changes > FILE_STORE.changesPerMinute && `its busiest minute had ${busiest.changes} operations`,
    bytes > FILE_STORE.bytes && "it is past half of the size that a file store may reach",
  ].filter(Boolean);
  if (signs.length === 0) return [];
  const message = `SQLite would suit this store better: ${signs.join(", and ")}.`;
  const fix = command("migrate", "--to", freeFolder(`${store.location.path}_sqlite`));
  return [{ severity: "advice", check: "load", message, fix }];
}

async function wholeLog(store: Store): Promise<Pick<Change, "agent" | "time">[]> {
  const log: Pick<Change, "agent" | "time">[] = [];
  for (let after = (await store.head()).floor, more = true; more; ) {
    try {
      const page = await store.read((backend) => backend.changes({ after, limit: limits.pageRows }));
      for (const { op, agent, time } of page.changes) if (op !== "expire" && agent !== "") log.push({ agent, time });
      ({ cursor: after, more } = page);
    } catch (error) {
      // A writer trimmed it meanwhile.
      if (!hasCode(error, "not_found")) throw error;
      after = error.details.oldest_cursor as number;
    }
  }
  return log.sort((a, b) => a.time - b.time);
}

function busiestMinute(log: Pick<Change, "agent" | "time">[]): { agents: number; changes: number } {
  const most = { agents: 0, changes: 0 };
  const lastSeen = new Map<string, number>();
  let first = 0;
  for (const [at, { agent, time }] of log.entries()) {
    lastSeen.set(agent, at);
    for (let old = log[first]; old && old.time <= time - 60_000; old = log[++first]) {
      if (lastSeen.get(old.agent) === first) lastSeen.delete(old.agent);
    }
    most.agents = Math.max(most.agents, lastSeen.size);
    most.changes = Math.max(most.changes, at - first + 1);
  }
  return most;
}
