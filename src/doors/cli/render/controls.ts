import type { BudgetView } from "../../../fleet/controls/budgets.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { dollars, grouped } from "./wording.js";

const scopeOf = (name: string) => (name === "*" ? "the whole fleet" : name);

export const describePauses = (paused: string[]): string =>
  paused.length > 0 ? `Paused: ${paused.map(scopeOf).join(", ")}.` : "Nothing is paused.";

export const renderPauses: Renderer<"pause"> = ({ paused }, { terminal }) =>
  new Layout(terminal).line(describePauses(paused), paused.length > 0 ? " Held tasks may finish." : "");

export function budgetsSection(layout: Layout, budgets: BudgetView[]): string {
  const rows = budgets.map(({ scope, tokens, cost_usd, tokensPerDay, usdPerDay, spent }) => [
    scopeOf(scope),
    tokensPerDay === null ? "" : `${grouped(tokens)} of ${grouped(tokensPerDay)} tokens`,
    usdPerDay === null ? "" : `${dollars(cost_usd)} of ${dollars(usdPerDay)}`,
    spent ? styled("red", "SPENT: no claims until the UTC day ends") : "",
  ]);
  return layout.section("Today's budgets", layout.table(rows, { margin: "  " }));
}

export const renderUsage: Renderer<"usage"> = ({ by, since, total, rows, more, budgets }, { terminal }) => {
  const layout = new Layout(terminal);
  const period = since ? ` since ${since}` : "";
  const cells = [...rows, { name: `Total${period}`, ...total }].map(({ name, tokens, cost_usd }) => [
    name,
    grouped(tokens).padStart(Math.max(6, grouped(total.tokens).length)),
    dollars(cost_usd).padStart(dollars(total.cost_usd).length),
  ]);
  const table = layout.table(cells, { heading: [by.toUpperCase(), "TOKENS", "COST"] });
  return paragraphs(
    lines(rows.length > 0 ? table : `No usage was reported${period}.`, more && "There are more: raise --limit."),
    budgetsSection(layout, budgets),
  );
};
