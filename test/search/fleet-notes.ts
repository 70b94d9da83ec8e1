import { readFileSync } from "node:fs";

export const [{ documents, questions }] = JSON.parse(readFileSync("test/fixtures/recall/fleet-notes.json", "utf8"));

/** Writes the notes as findings. Gives `ask`, which gives the ids of the results. */
export async function writeNotes(memory) {
  const writes = documents.map(({ title: topic, text: summary }, at) => {
    return { key: `n${at}`, schema: "research_finding", value: { topic, summary, confidence: 0.8, sources: [] } };
  });
  await memory.transact({ writes });
  return async (query) => (await memory.search({ query })).results.map(({ key }) => documents[key.slice(1)].id);
}
