// Every speed target, beside its peer.
import { rounded, textTable } from "../harness/figures.mjs";
import { installPeers } from "../harness/peers.mjs";
import { measure } from "./measure.mjs";
import { pageTables } from "./page-tables.mjs";
import { rows } from "./rows.mjs";
import { cellsOf, compare, header } from "./verdicts.mjs";

export const choices = rows.map(({ name }) => name);

export async function run({ chosen, ...settings }) {
  installPeers();
  const results = [];
  for (const row of rows.filter(({ name }) => chosen(choices).includes(name))) {
    const measured = await measure(row, settings);
    for (const { label, figures } of measured) {
      console.log(`${row.name}: ${label}: ${figures.map((figure) => rounded(figure)).join("  ")}`);
    }
    const rounds = Object.fromEntries(measured.map(({ label, figures }) => [label, figures]));
    results.push({ name: row.name, rounds, comparisons: compare(row, measured) });
  }
  const comparisons = results.flatMap((result) => result.comparisons);
  console.log(`\n${textTable(header, comparisons.map(cellsOf))}`);
  return { results, sections: (machine) => ({ ...pageTables(results), "targets-machine": machine }) };
}
