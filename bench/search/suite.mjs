// How long a question takes in a large store. No question is asked twice.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "../../dist/library/index.js";
import { MODEL_CACHE, useTransformers } from "../../test/support/transformers.mjs";
import { markdownTable, median, quantile, rounded, textTable } from "../harness/figures.mjs";
import { openStore, settingsOf } from "../harness/product.mjs";
import { CACHE } from "../harness/scratch.mjs";
import { timeOf } from "../harness/timing.mjs";
import { copyOfStore } from "../stores/kept-stores.mjs";
import { prose, seededRandom, UNIVERSAL_WORD, word } from "../stores/seeded-data.mjs";
import { note, questionAboutNotes } from "./notes.mjs";

const [backends, parts] = [
  ["sqlite", "postgres"],
  ["words", "model"],
];
export const choices = [...backends, ...parts];

const NOTES = 100_000;
const QUESTIONS_A_ROUND = 10;

/** Its words are drawn as the store's own are, so most questions hold one that is in most entries. */
const question = (number) => `which ${prose(seededRandom(number + 7e6), 50)}?`;

const byWords = [
  ["A question, by words", 100, (number) => ({ query: question(number) })],
  [
    "A question with a word that is in every entry",
    100,
    (number) => ({ query: `${UNIVERSAL_WORD} ${question(-number)}` }),
  ],
  [
    "A question by an agent with no entries",
    50,
    (number) => ({ query: question(number + 1e3), by: `nobody-${number}` }),
  ],
  [
    "A question by a tag and a confidence that about 10 entries have",
    50,
    (number) => ({ query: `${UNIVERSAL_WORD} ${question(number + 2e3)}`, tag: word(number % 50), min_confidence: 1 }),
  ],
];

async function timeQuestions(memory, inputOf, rounds) {
  const [times, cpuTimes] = [[], []];
  // The first round only warms up.
  for (let number = -QUESTIONS_A_ROUND; number < rounds * QUESTIONS_A_ROUND; number++) {
    const before = process.cpuUsage();
    const time = await timeOf(async () => {
      const { notice } = await memory.search(inputOf(number + QUESTIONS_A_ROUND));
      if (notice) throw new Error(notice);
    });
    const { user, system } = process.cpuUsage(before);
    if (number < 0) continue;
    times.push(time);
    cpuTimes.push((user + system) / 1000);
  }
  return { ms: median(times), slowMs: quantile(times, 0.9), cpuMs: median(cpuTimes) };
}

async function wordRows(backend, { scratch, rounds }) {
  const { place, shape, discard } = await copyOfStore(scratch, backend, "large");
  const memory = await openStore(place);
  try {
    const { documents } = await memory.index();
    if (documents < shape.keys) throw new Error(`Only ${documents} entries are indexed.`);
    const rows = [];
    for (const [work, under, inputOf] of byWords) {
      rows.push({ backend, entries: documents, work, under, ...(await timeQuestions(memory, inputOf, rounds)) });
    }
    return rows;
  } finally {
    await memory.close();
    await discard();
  }
}

/** Questions change nothing in it, so the store is used where it is kept. The vectors are the same on any backend. */
async function modelRows({ rounds }) {
  useTransformers();
  process.env.XDG_CACHE_HOME = MODEL_CACHE;
  const folder = join(CACHE, "notes");
  const written = join(folder, "written");
  const rows = [];
  for (const rerank of [false, true]) {
    const memory = await openMemory({
      ...settingsOf({ backend: "sqlite", folder }),
      search: { model: "local", rerank },
    });
    if (!existsSync(written)) {
      console.log(`Writing and embedding ${rounded(NOTES)} notes, to keep in ${folder}`);
      for (let first = 0; first < NOTES; first += 1000) {
        const writes = Array.from({ length: 1000 }, (_, at) => ({ key: `n${first + at}`, value: note(first + at) }));
        await memory.transact({ writes });
      }
      writeFileSync(written, "");
    }
    const { documents } = await memory.index();
    const times = await timeQuestions(memory, (number) => ({ query: questionAboutNotes(number) }), rounds);
    const work = `A question with the local model${rerank ? " and the reranker" : ""}`;
    rows.push({ backend: "sqlite", entries: documents, work, under: rerank ? 1000 : 100, ...times });
    await memory.close();
  }
  return rows;
}

const header = ["Backend", "Entries", "Work", "Median", "Slowest tenth", "CPU", "Target", "Result"];

function cellsOf({ backend, entries, work, ms, slowMs, cpuMs, under }) {
  const times = [ms, slowMs, cpuMs, under].map((time) => `${rounded(time)} ms`);
  return [backend, rounded(entries), work, ...times, ms < under ? "met" : "missed"];
}

/** One line for each kind of question, with the backends side by side. */
function pageTable(results) {
  const lines = [...new Set(results.map(({ work }) => work))].map((work) => {
    const rows = results.filter((row) => row.work === work);
    const times = backends.map((name) => rows.find(({ backend }) => backend === name)?.ms);
    return [work, rounded(rows[0].entries), ...[...times, rows[0].under].map((ms) => (ms ? `${rounded(ms)} ms` : ""))];
  });
  return markdownTable(["Work", "Entries", "SQLite", "PostgreSQL", "Target"], lines);
}

export async function run({ chosen, ...settings }) {
  const results = [];
  if (chosen(parts).includes("words")) {
    for (const backend of chosen(backends)) results.push(...(await wordRows(backend, settings)));
  }
  if (chosen(parts).includes("model")) results.push(...(await modelRows(settings)));
  console.log(`\n${textTable(header, results.map(cellsOf))}`);
  return { results, sections: () => ({ search: pageTable(results) }) };
}
