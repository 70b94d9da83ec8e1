// How well questions with known answers are answered. docs/performance.md describes the files.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { MODEL_CACHE, useTransformers } from "../../test/support/transformers.mjs";
import { markdownTable, median, rounded, sum, textTable } from "../harness/figures.mjs";
import { installPeers } from "../harness/peers.mjs";
import { DEPTH, fts5, memorySync, miniSearch } from "./contenders.mjs";
import { ndcgAt, recallAt } from "./measures.mjs";

const contenders = {
  minisearch: ["MiniSearch, defaults", miniSearch],
  fts5: ["FTS5 bm25, Porter stems, no stop words", fts5],
  words: ["memory-sync", memorySync()],
  model: ["memory-sync, local model", memorySync({ model: "local" })],
  rerank: ["memory-sync, local model and reranker", memorySync({ model: "local", rerank: true })],
};
export const choices = Object.keys(contenders);
export const takesFiles = true;

const header = ["Set", "Search", `Recall@${DEPTH}`, "nDCG@10", "A question"];

function readSet(file) {
  // npm runs a script in the project's folder.
  const bytes = readFileSync(resolve(process.env.INIT_CWD ?? ".", file));
  return { name: basename(file).split(".")[0], stores: JSON.parse(file.endsWith(".gz") ? gunzipSync(bytes) : bytes) };
}

async function measure(open, stores, scratch) {
  const [recalls, gains, times] = [[], [], []];
  for (const { documents, questions } of stores) {
    const { ask, close } = await open(documents, scratch);
    for (const question of questions.filter(({ relevant }) => relevant.length > 0)) {
      const start = performance.now();
      const numbers = await ask(question.text);
      times.push(performance.now() - start);
      const [ids, relevant] = [numbers.map((at) => documents[at].id), new Set(question.relevant)];
      recalls.push(recallAt(DEPTH, ids, relevant));
      gains.push(ndcgAt(10, ids, relevant));
    }
    await close();
  }
  return { recall: sum(recalls) / recalls.length, ndcg: sum(gains) / gains.length, ms: median(times) };
}

export async function run({ chosen, files, scratch }) {
  const sets = files.map(readSet);
  const results = [];
  for (const choice of chosen(choices)) {
    if (choice === "minisearch") installPeers({ compiled: false });
    if (choice === "model" || choice === "rerank") {
      useTransformers();
      process.env.XDG_CACHE_HOME = MODEL_CACHE;
    }
    const [search, open] = contenders[choice];
    for (const { name, stores } of sets) {
      results.push({ set: name, search, ...(await measure(open, stores, scratch)) });
      console.log(cellsOf(results.at(-1)).join("  "));
    }
  }
  const rows = sets.flatMap(({ name }) => results.filter(({ set }) => set === name)).map(cellsOf);
  console.log(`\n${textTable(header, rows)}`);
  return { results, sections: () => ({ recall: markdownTable(header, rows) }) };
}

const cellsOf = ({ set, search, recall, ndcg, ms }) => [
  set,
  search,
  recall.toFixed(3),
  ndcg.toFixed(3),
  `${rounded(ms, 2)} ms`,
];
