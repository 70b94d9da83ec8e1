import type { BudgetView } from "../../src/fleet/controls/budgets.js";
import type { OutputOf } from "../../src/operations/table.js";
import { type Query, useQuery } from "../api/use-query.js";
import { List } from "../parts/agent-text.js";
import { Badge, Meter } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { formatCount, formatDollars, spendingInWords } from "../parts/wording.js";

type Usage = Query<OutputOf<"usage">>;

export const useSpending = (): Usage => useQuery("usage", { by: "day", since: "0s" }, ["task"]);

/** A fleet that reports no usage and has no budget gets no panel. */
export function Spending({ query }: { query: Usage }) {
  const { total, budgets = [] } = query.data ?? {};
  if (!total || (budgets.length === 0 && total.tokens + total.cost_usd === 0)) return null;
  return (
    <Panel title="Spending today" aside={<span class="muted">{spendingInWords(total)}</span>}>
      <List class="rows" items={budgets}>
        {(budget) => <Budget budget={budget} />}
      </List>
      {budgets.length === 0 && <p class="padded muted">No budget is set.</p>}
    </Panel>
  );
}

function Budget({ budget: { scope, tokens, tokensPerDay, cost_usd, usdPerDay, spent } }: { budget: BudgetView }) {
  const line = (used: number, most: number, words: string) => (
    <div class="row muted small">
      {words}
      <span class="end">
        <Meter percent={most > 0 ? (100 * used) / most : 100} label="Used" tone={spent ? "red" : "blue"} />
      </span>
    </div>
  );
  return (
    <div>
      <div class="row wrapping">
        <span class="title">{scope === "*" ? "The fleet" : scope}</span>
        {spent && <Badge tone="red">Spent until midnight UTC</Badge>}
      </div>
      {tokensPerDay !== null &&
        line(tokens, tokensPerDay, `${formatCount(tokens)} of ${formatCount(tokensPerDay)} tokens`)}
      {usdPerDay !== null && line(cost_usd, usdPerDay, `${formatDollars(cost_usd)} of ${formatDollars(usdPerDay)}`)}
    </div>
  );
}
