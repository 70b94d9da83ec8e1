// Each takes the documents of one store, and gives `ask(question)`, which gives their numbers, best first.
import { createHash } from "node:crypto";
import { DatabaseSync } from "@photostructure/sqlite";
import { openMemory } from "../../dist/library/index.js";
import { settingsOf } from "../harness/product.mjs";

export const DEPTH = 20;

/** Keys and the order of writing are both from a hash, so that neither a set's ids nor its order can help. */
export const memorySync = (search) => async (documents, scratch) => {
  const place = { ...(await scratch.place()), backend: "sqlite", durability: "process" };
  const memory = await openMemory({ ...settingsOf(place), ...(search && { search }) });
  const keyOf = (at) => `0${createHash("sha256").update(String(at)).digest("hex").slice(0, 15)}`;
  const numbers = new Map(documents.map((_, at) => [keyOf(at), at]));
  const writes = [...numbers].sort().map(([key, at]) => {
    const { title, text } = documents[at];
    return { key, value: title ? { title, text } : text };
  });
  while (writes.length > 0) await memory.transact({ writes: writes.splice(0, 1000) });
  await memory.index();
  return {
    async ask(query) {
      const { results, notice } = await memory.search({ query, limit: DEPTH });
      if (notice) throw new Error(notice);
      return results.map(({ key }) => numbers.get(key));
    },
    close: () => memory.close(),
  };
};

const stopWords = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have he her his how i if in into is it
  its of on or s she so such that the their them there these they this to was we were what when where which who why will
  with would you`.split(/\s+/),
);

export function fts5(documents) {
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE VIRTUAL TABLE documents USING fts5(title, text, tokenize = 'porter unicode61')");
  const insert = db.prepare("INSERT INTO documents (rowid, title, text) VALUES (CAST(? AS INTEGER), ?, ?)");
  for (const [at, { title, text }] of documents.entries()) insert.run(at, title ?? "", text);
  const ranked = db.prepare(`SELECT rowid FROM documents(?) ORDER BY rank LIMIT ${DEPTH}`);
  return {
    ask(question) {
      const words = (question.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !stopWords.has(word));
      return words.length === 0
        ? []
        : ranked.all(words.map((word) => `"${word}"`).join(" OR ")).map((row) => row.rowid);
    },
    close: () => db.close(),
  };
}

export async function miniSearch(documents) {
  const { default: MiniSearch } = await import("minisearch");
  const index = new MiniSearch({ fields: ["title", "text"] });
  index.addAll(documents.map((document, id) => ({ ...document, id })));
  return { ask: (question) => index.search(question).map(({ id }) => id), close() {} };
}
