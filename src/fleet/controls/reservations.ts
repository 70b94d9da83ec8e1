// A run's cost is known only after it is spent. So that runs which overlap cannot each spend all that is left of
// `usdPerDay`, each first sets a part of it aside.
import { agentOf, type Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import { KeySpace } from "../../storage/key-space.js";
import { taskCounts } from "../tasks/entries/task-index.js";
import { readBudgets } from "./budgets.js";

/** One entry for all, so that two runs cannot be given the same dollars. */
const KEY = new KeySpace("reservation").key("usd");

/** Unless it is renewed, as it is not when its worker was killed. */
const LASTS_MS = 120_000;
/** Less than this is not worth dividing. */
const SMALLEST_USD = 1;

interface Reservation {
  run: string;
  /** The agent's own name and its roles, and * for the fleet. */
  scopes: string[];
  usd: number;
  until: number;
}

/** Gives the dollars that are now set aside for the attempt, or null if no `usdPerDay` binds the caller. */
export async function reserve(call: Call, request: { task_id: string; attempt: number; keep?: number | undefined }) {
  const { engine } = call;
  const run = JSON.stringify([request.task_id, request.attempt]);
  const scopes = ["*", ...(await engine.roster.namesOf(agentOf(call)))];
  const { result } = await transact(call, async (tx) => {
    const [stored = "[]"] = await tx.values([KEY]);
    const others = (JSON.parse(stored) as Reservation[]).filter((other) => other.run !== run && other.until > tx.now);
    const free = (await readBudgets(engine, tx.now, scopes)).flatMap(({ scope, usdPerDay, cost_usd }) => {
      const reserved = others.reduce((sum, other) => sum + (other.scopes.includes(scope) ? other.usd : 0), 0);
      return usdPerDay === null ? [] : Math.max(0, usdPerDay - cost_usd - reserved);
    });
    if (free.length === 0) return null;
    const usd = request.keep ?? (await partOf(call, Math.min(...free), others.length));
    const all = usd > 0 ? [...others, { run, scopes, usd, until: tx.now + LASTS_MS }] : others;
    tx.writeQuietly(KEY, all.length > 0 ? JSON.stringify(all) : null);
    return usd;
  });
  return result;
}

/** An equal part for each held task that has none yet, and at most half, which leaves some for the next claim. */
async function partOf({ engine }: Call, free: number, reservations: number): Promise<number> {
  const { counters } = await engine.store.read((backend) => backend.summary());
  const parts = Math.max(2, taskCounts(counters).in_progress - reservations);
  // A host refuses a limit that it would round to nothing.
  return Number(Math.max(free / parts, Math.min(free, SMALLEST_USD)).toFixed(4));
}
