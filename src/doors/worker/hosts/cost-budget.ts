import type { Settings } from "../../../config/settings.js";
import { MemorySyncError } from "../../../errors.js";
import type { Run } from "../program.js";
import type { Host } from "./host.js";

/** Whether `usdPerDay` binds a worker with these names. Where it could never take effect, it is refused. */
export function checkCostBudget(host: Host, budget: Settings["budget"], names: readonly string[]): boolean {
  const name = names.find((each) => budget?.agents?.[each]?.usdPerDay !== undefined);
  const setting = budget?.usdPerDay !== undefined ? "budget.usdPerDay" : name && `budget.agents.${name}.usdPerDay`;
  if (!setting || host.reportsCost) return Boolean(setting);
  const remedy = "Use tokensPerDay for it, and give usdPerDay to the other roles under budget.agents.";
  throw new MemorySyncError("invalid", `${host.title} reports no cost, so ${setting} could never stop it. ${remedy}`);
}

/** A host refuses a limit of nothing. */
const LEAST_USD = 0.0001;

export async function usdLeftFor({ call }: Run, names: readonly string[]): Promise<number | undefined> {
  const { budgets } = await call("board", { limit: 1 });
  const left = budgets.flatMap(({ scope, usdPerDay, cost_usd }) =>
    usdPerDay !== null && (scope === "*" || names.includes(scope)) ? usdPerDay - cost_usd : [],
  );
  return left.length > 0 ? Math.max(LEAST_USD, Math.min(...left)) : undefined;
}
