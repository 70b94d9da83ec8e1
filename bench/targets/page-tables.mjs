// What docs/performance.md shows of a run: the fleet rows as one grid, and the headlines with every shortfall.
import { markdownTable, rounded } from "../harness/figures.mjs";
import { cellsOf, shortfalls } from "./verdicts.mjs";

const HEADLINES = ["sqlite-write-16", "sqlite-write-new", "sqlite-read", "pg-read", "mcp-write", "cli-sqlite-write"];
const isFleet = ({ name }) => name.includes("-fleet-");
const isHeadline = ({ name }) => HEADLINES.includes(name) || name.startsWith("up-");

function fleetLines(results, backend, label) {
  const rowsOf = (suffix) =>
    [1, 4, 16].map((n) => results.find(({ name }) => name === `${backend}-fleet-${n}${suffix}`));
  const line = (name, rows, at, side) => [name, ...rows.map(({ comparisons }) => rounded(comparisons[at][side]))];
  const [joined, separate] = [rowsOf(""), rowsOf("-calls")];
  return [
    line(`${label}, with claim_next`, joined, 0, "ours"),
    line(`${label}, separate calls`, separate, 0, "ours"),
    ...joined[0].comparisons.map(({ peer }, at) => line(peer, joined, at, "theirs")),
  ];
}

export function pageTables(results) {
  const fleet = [...fleetLines(results, "sqlite", "SQLite"), ...fleetLines(results, "pg", "PostgreSQL")];
  const others = results
    .filter((row) => !isFleet(row))
    .flatMap((row) => (isHeadline(row) ? row.comparisons : shortfalls(row.comparisons)))
    .map(cellsOf)
    .map(([work, ours, peer, , ratio, target, result]) => [
      work,
      ours,
      `${ratio} ${peer}`.trim(),
      result && `${target}: ${result}`,
    ]);
  return {
    fleet: markdownTable(["Processes", "1", "4", "16"], fleet),
    targets: markdownTable(["Work", "memory-sync", "Ratio", "Target"], others),
  };
}
