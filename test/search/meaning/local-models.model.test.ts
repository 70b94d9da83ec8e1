import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { localReranker } from "../../../src/search/meaning/local-models.js";
import { open } from "../../memory/transfer/stores.js";
import { scratchFolder } from "../../support/scratch.js";
import { MODEL_CACHE, useTransformers } from "../../support/transformers.mjs";
import { questions, writeNotes } from "../fleet-notes.js";

useTransformers();
beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", MODEL_CACHE));

test.each([false, true])(
  "the model-labelled fleet notes are found by their meaning, with rerank %s",
  async (rerank) => {
    const memory = await open({ path: scratchFolder(), backend: "sqlite", search: { model: "local", rerank } });
    const ask = await writeNotes(memory);
    expect(await memory.search({ query: "backups" })).not.toHaveProperty("notice");
    for (const { text, relevant, needs } of questions) {
      expect((await ask(text)).slice(0, needs ? 5 : 1), text).toContain(relevant[0]);
    }
    expect(await ask("recipe for lemon cake")).toEqual([]);
  },
);

test("the cross-encoder gives the scores that its authors publish", async () => {
  // From the model's card on the hub.
  const [answer, other] = await localReranker(
    "How many people live in Berlin?",
    [
      "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
      "Berlin is well known for its museums.",
    ],
    {},
  );
  expect([answer, other]).toEqual([expect.closeTo(8.607, 0), expect.closeTo(-4.32, 0)]);
});

test("the command searches by meaning, and its briefing downloads nothing", () => {
  const [cwd, emptyCache] = [scratchFolder(), scratchFolder()];
  writeFileSync(
    join(cwd, "config.json"),
    JSON.stringify({ sharedMemory: { search: { model: "local", rerank: true } } }),
  );
  const run = (cache, ...words) =>
    execFileSync(process.execPath, [resolve("dist/cli/memory-sync.cjs"), ...words], {
      ...{ cwd, encoding: "utf8" },
      env: { ...process.env, XDG_CACHE_HOME: cache },
    });
  run(emptyCache, "write", "pet", '"A puppy needs walking twice a day"');
  run(emptyCache, "write", "tax", '"Invoices are due in April"');
  run(
    emptyCache,
    "task",
    "assign",
    "--assigned-to",
    "builder",
    "--title",
    "Look after the dog",
    "--description",
    "Exercise",
  );
  expect(run(emptyCache, "brief", "--agent", "builder")).not.toContain("puppy");
  expect(readdirSync(emptyCache)).toEqual([]);
  expect(JSON.parse(run(MODEL_CACHE, "index", "--json"))).toEqual({ documents: 3, embedded: 3, model: "local" });
  expect(run(MODEL_CACHE, "search", "caring for a dog", "--type", "key")).toMatch(/^pet (?![\s\S]*tax)/);
  expect(run(MODEL_CACHE, "brief", "--agent", "builder")).toContain("puppy");
});
