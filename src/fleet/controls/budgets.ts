import type { Engine } from "../../memory/calls/engine.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import * as out from "../../schemas/output.js";
import type { Stop } from "../tasks/rules/availability.js";
import { Usage } from "../tasks/task-event.js";
import { addUsage, dayOf, NO_USAGE, sumUsage } from "./usage.js";

const DAY_MS = 86_400_000;

export const BudgetView = out.extend(
  Usage,
  {
    scope: out.noted(out.string, "An agent, a role, whose members share it, or * for the fleet"),
    tokensPerDay: out.nullable(out.integer),
    usdPerDay: out.nullable(out.number),
    spent: out.boolean,
  },
  "Budget",
);
export type BudgetView = out.Type<typeof BudgetView>;

/** Each budget in the settings, with what has been used of it today. */
export async function readBudgets(
  { store, roster, settings }: Engine,
  now: number,
  scopes?: readonly string[],
  tx?: Transaction,
): Promise<BudgetView[]> {
  const { agents = {}, ...fleet } = settings.budget ?? {};
  const budgets = [["*", fleet] as const, ...Object.entries(agents)].filter(
    ([scope, { tokensPerDay, usdPerDay }]) =>
      (tokensPerDay ?? usdPerDay) !== undefined && (scopes?.includes(scope) ?? true),
  );
  const today = budgets.length > 0 ? await sumUsage(store, "agent", dayOf(now), tx) : [];
  const views = budgets.map(async ([scope, { tokensPerDay = null, usdPerDay = null }]) => {
    const members = scope === "*" ? undefined : await roster.membersOf(scope);
    const used = today.filter(({ name }) => members?.includes(name) ?? true).reduce(addUsage, NO_USAGE);
    const spent = used.tokens >= (tokensPerDay ?? Infinity) || used.cost_usd >= (usdPerDay ?? Infinity);
    return { scope, ...used, tokensPerDay, usdPerDay, spent };
  });
  return Promise.all(views);
}

/** `names` are an agent's own and its roles. What `tx` reports counts, since a report may claim in the same commit. */
export async function spentBudget(
  engine: Engine,
  names: readonly string[],
  now: number,
  tx?: Transaction,
): Promise<Stop | undefined> {
  const spent = (await readBudgets(engine, now, ["*", ...names], tx)).find((budget) => budget.spent);
  return spent && { reason: "budget", scope: spent.scope, until: (Math.floor(now / DAY_MS) + 1) * DAY_MS };
}
