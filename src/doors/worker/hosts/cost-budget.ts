import type { Settings } from "../../../config/settings.js";
import { MemorySyncError } from "../../../errors.js";
import type { Launch, Run, Usage } from "../program.js";
import type { Host } from "./host.js";

/** Whether `usdPerDay` binds a worker with these names. Where it could never take effect, it is refused. */
export function checkCostBudget(host: Host, budget: Settings["budget"], names: readonly string[]): boolean {
  const name = names.find((each) => budget?.agents?.[each]?.usdPerDay !== undefined);
  const setting = budget?.usdPerDay !== undefined ? "budget.usdPerDay" : name && `budget.agents.${name}.usdPerDay`;
  if (!setting || host.reportsCost) return Boolean(setting);
  const remedy = "Use tokensPerDay for it, and give usdPerDay to the other roles under budget.agents.";
  throw new MemorySyncError("invalid", `${host.title} reports no cost, so ${setting} could never stop it. ${remedy}`);
}

const RENEW_MS = 30_000;

export const SHARE_SPENT = "has spent its part of today's usdPerDay.";

/** Launches a run with a part of `usdPerDay` set aside for it, and stops it when that is spent. */
export async function withinCostBudget(
  run: Run,
  launch: (run: Run, usdLeft: number | undefined) => Promise<Launch>,
): Promise<Launch> {
  const names = { task_id: run.claim.task.task_id, attempt: run.claim.attempt };
  const { usd } = await run.call("task.reserve", names);
  if (usd === null) return launch(run, undefined);
  if (usd === 0)
    throw new MemorySyncError("unavailable", "What is left of today's usdPerDay is set aside for other runs.");

  let left = usd;
  let recorded: unknown;
  // In turn, and after the cost that it stood for is recorded. One that fails only lets the reservation run out.
  const keep = (amount: number) =>
    (recorded = Promise.resolve(recorded).then(() =>
      run.call("task.reserve", { ...names, keep: amount }).catch(() => {}),
    ));
  const renewing = setInterval(() => keep(Math.max(0, left)), RENEW_MS).unref();
  const giveBack = () => {
    clearInterval(renewing);
    return keep(0);
  };
  const spend = async (usage: Usage) => {
    recorded = Promise.all([recorded, run.spend(usage)]);
    left -= usage.cost_usd ?? 0;
    if (left <= 0) run.stop();
  };
  const launched = await launch({ ...run, spend }, usd).catch((error) => giveBack().then(() => Promise.reject(error)));
  return {
    ...launched,
    async end(ending) {
      try {
        const result = await launched.end(ending);
        return result.is === "error" && left <= 0 ? { is: "unavailable", message: `The run ${SHARE_SPENT}` } : result;
      } finally {
        await giveBack();
      }
    },
  };
}
