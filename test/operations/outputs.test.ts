import { Errors } from "typebox/schema";
import { expect, onTestFinished, test, vi } from "vitest";
import { seededRandom } from "../../bench/stores/seeded-data.mjs";
import { fill } from "../../bench/stores/shapes.mjs";
import { everydayCases, onceCases, operationOf, tokenCases, wholeStoreCases } from "../../bench/wide/cases.mjs";
import { stringifyJson } from "../../src/json/stringify.js";
import { operationList } from "../../src/operations/table.js";
import { mapSchemasIn } from "../../src/schemas/schema-graph.js";
import { fillStore } from "../formats/fill-store.mjs";
import { restore } from "../formats/saved-stores.js";
import { viewStore } from "../formats/view-store.mjs";
import { scratchFolder } from "../support/scratch.js";
import { openForTest, sqliteStore } from "../support/server.js";

/** Published schemas leave room for later fields. Here a field that is not declared is a mistake. */
function closed(schema) {
  if (typeof schema !== "object") return schema;
  const rules = Object.entries(schema).map(([keyword, value]) => [keyword, mapSchemasIn(keyword, value, closed)]);
  return { ...(schema.properties && { additionalProperties: false }), ...Object.fromEntries(rules) };
}

/** Checks every reply from now on, and gives the operations that have replied and what was wrong. */
function watchReplies() {
  const seen = { replied: new Set(), wrong: new Set() };
  for (const [name, operation] of operationList) {
    const { run } = operation;
    const schema = closed(operation.output);
    const spy = vi.spyOn(operation, "run").mockImplementation(async (call, input) => {
      const reply = await run(call, input);
      seen.replied.add(name);
      for (const { instancePath, message, params } of Errors(schema, JSON.parse(stringifyJson(reply)))[1]) {
        seen.wrong.add(`${name} ${instancePath.replace(/\d+/g, "N")} ${message} ${JSON.stringify(params)}`);
      }
      return reply;
    });
    onTestFinished(() => spy.mockRestore());
  }
  return seen;
}

const methodOf = (memory, name) => name.split(".").reduce((group, word) => group[word], memory);

test("every operation replies as its output schema says", async () => {
  const { replied, wrong } = watchReplies();
  const shape = { keys: 100, tasks: 100, bytes: 300 };
  const owner = await openForTest(sqliteStore());
  await fill(owner, shape);
  const memory = owner.as("builder");
  const spare = { folder: scratchFolder(), memory: await openForTest(sqliteStore()) };
  const scene = { memory, as: owner.as, shape, spare, folder: scratchFolder(), random: seededRandom(1) };
  // The benchmark has a case for each operation.
  for (const [name, run] of Object.entries({ ...everydayCases, ...wholeStoreCases, ...onceCases, ...tokenCases })) {
    await run({
      ...scene,
      timed: (input, place, agent = "builder") => methodOf(place?.memory ?? owner.as(agent), operationOf(name))(input),
    });
  }
  expect([...wrong]).toEqual([]);
  expect(operationList.map(([name]) => name).filter((name) => !replied.has(name))).toEqual([]);
});

test("so do tasks in every state, mail and typed records, also in a store of an earlier version", async () => {
  const { replied, wrong } = watchReplies();
  let offset = 0;
  const filled = await openForTest({ ...sqliteStore(), clockOffset: () => offset });
  await fillStore(filled, (seconds) => (offset += seconds * 1000));
  for (const memory of [filled, await openForTest(await restore("sqlite-1"))]) {
    await viewStore(memory);
    for (const name of ["board", "task.graph", "task.activity", "doctor", "brief", "task.claim"]) {
      for (const agent of ["builder-2", "審査 🔍"]) await methodOf(memory.as(agent), name)();
    }
    await memory.search({ query: "birch" });
  }
  expect([...wrong]).toEqual([]);
  expect(replied.size).toBeGreaterThan(25);
});
