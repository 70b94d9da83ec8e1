// The benchmark's command line. docs/performance.md describes the method.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { rewriteDocs } from "./harness/docs-page.mjs";
import { describeMachine } from "./harness/machine.mjs";
import { Scratch } from "./harness/scratch.mjs";
import { rows } from "./targets/rows.mjs";

const suites = ["targets", "growth", "wide", "search", "recall"];
const usage = `Usage: npm run bench -- [SUITE] [NAME...] [options]

growth compares small and large stores. Names: sqlite, postgres, calls, search, filters, parked, graphs, long-run, transfer.
wide times every operation on every door. Names: a backend, small, large, 1MB, or an operation.
search times questions in large stores. Names: sqlite, postgres, words, model.
recall FILE... scores answers to questions with known ones. Names: minisearch, fts5, words, model, rerank.
targets, the default, measures these rows beside their peers:
${rows.map(({ name, work }) => `  ${name.padEnd(24)}${work}`).join("\n")}

  --rounds N       Rounds that each median is taken over (default 5)
  --seconds S      Length of a round (default 0.5)
  --json FILE      Also save every round's figures
  --write-docs     Put the tables into docs/performance.md; needs a whole suite
  --profile DIR    Save a CPU profile of each contender's process
`;

function refuse(message) {
  console.error(`${message}\n\n${usage}`);
  process.exit(2);
}

function readArguments() {
  const options = {
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "0.5" },
    json: { type: "string" },
    "write-docs": { type: "boolean" },
    profile: { type: "string" },
    help: { type: "boolean" },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(usage);
  process.exit(0);
}
const [suiteName, ...named] = suites.includes(positionals[0]) ? positionals : ["targets", ...positionals];
const suite = await import(`./${suiteName}/suite.mjs`);
const settings = { rounds: Number(values.rounds), seconds: Number(values.seconds), profile: values.profile };

const files = suite.takesFiles ? named.filter((name) => !suite.choices.includes(name)) : [];
if (suite.takesFiles && files.length === 0) refuse(`${suiteName} needs at least one file.`);
const selected = named.filter((name) => !files.includes(name));
const unknown = selected.filter((name) => !suite.choices.includes(name));
if (unknown.length > 0) refuse(`${suiteName} has no ${unknown.join(", ")}. It has: ${suite.choices.join(", ")}.`);
if (!Number.isInteger(settings.rounds) || settings.rounds < 1) refuse("--rounds takes a whole number from 1.");
if (!(settings.seconds > 0)) refuse("--seconds takes a number above 0.");
if (values["write-docs"] && ["growth", "wide"].includes(suiteName)) refuse(`The docs have no table of ${suiteName}.`);
if (values["write-docs"] && selected.length > 0) refuse("--write-docs replaces whole tables, so select no rows.");

/** Those of a group of choices that were named, or the whole group if none was. */
function chosen(group) {
  const some = group.filter((name) => selected.includes(name));
  return some.length > 0 ? some : group;
}

const scratch = new Scratch();
try {
  const { results, sections } = await suite.run({ ...settings, scratch, chosen, files });
  const machine = describeMachine();
  console.log(`\n${machine}`);
  if (values.json) writeFileSync(values.json, `${JSON.stringify({ machine, ...settings, results }, null, 2)}\n`);
  if (values["write-docs"]) rewriteDocs(sections(machine));
} finally {
  await scratch.remove();
}
