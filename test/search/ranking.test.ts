import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { localConnection } from "../../src/operations/connection.js";
import { allOf, countHeld } from "../../src/search/text/query.js";
import { open } from "../memory/transfer/stores.js";
import { scratchFolder } from "../support/scratch.js";
import { questions, writeNotes } from "./fleet-notes.js";

const fresh = () => open({ path: scratchFolder(), backend: "sqlite", durability: "process" });
const keysOf = ({ results }) => results.map(({ key, id }) => key ?? id);

/** The values go under k0, k1 and so on, oldest first. */
async function storeOf(...values) {
  const memory = await fresh();
  await memory.transact({ writes: values.map((value, at) => ({ key: `k${at}`, value })) });
  return { memory, find: async (query, more = {}) => keysOf(await memory.search({ query, ...more })) };
}

test("a close finding is named behind hundreds that have each of its words", async () => {
  const memory = await fresh();
  const said = (summary) => ({ topic: "Zinc", summary, confidence: 1, sources: [] });
  const words = "amber birch cedar delta ember fjord grove heron inlet jetty".split(" ");
  const write = (key, value) => ({ key, schema: "research_finding", value });
  await memory.write(write("old", said(words.join(" "))));
  const later = Array.from({ length: 250 }, (_, at) => {
    const filler = Array.from({ length: 40 }, (_, word) => `x${at}y${word}`);
    return write(`later${at}`, { ...said([...words, ...filler].join(" ")), topic: "Other" });
  });
  await memory.transact({ writes: later });
  expect((await memory.finding.share(said(`${words.join(" ")} kelp`))).similar).toMatchObject([{ key: "old" }]);
});

test("each question about the model-labelled fleet notes has its answer first", async () => {
  const ask = await writeNotes(await fresh());
  const byWords = questions.filter(({ needs }) => !needs);
  const answers = await Promise.all(byWords.map(async ({ text }) => [text, (await ask(text))[0]]));
  expect(answers).toEqual(byWords.map(({ text, relevant }) => [text, relevant[0]]));
});

test("a result that lacks a telling word is partial, and match all leaves it out", async () => {
  const { memory, find } = await storeOf("Flaky checkout test", "checkout page", "why is the sky blue");
  const query = "why is the checkout test flaky?";
  const { results } = await memory.search({ query });
  expect(results.map(({ key, partial }) => [key, partial])).toEqual([
    ["k0", undefined],
    ["k1", true],
  ]);
  expect([await find(query, { match: "all" }), await find("checkout flaky", { match: "all" })]).toEqual([[], ["k0"]]);
  expect(await find("why is the")).toEqual(["k2"]);
});

test.each([
  ["C++", ["k0"]],
  ["is it written in c#?", ["k1"]],
  ["C", ["k2"]],
  [".env", ["k4", "k5"]],
  ["env", ["k5", "k3", "k4"]],
  ["--force", ["k7"]],
  ["force", ["k6", "k7"]],
  ["-f", []],
  ["POL-358", ["k8"]],
  ["POL-357", []],
  ["user_id", ["k11"]],
  ["long-running", ["k12", "k13"]],
  ["win", []],
])("names with symbols and identifiers are exact: %s", async (query, keys) => {
  const { find } = await storeOf(
    ...["uses C++17 here", "uses C# here", "uses C here", "the env is set", "the .env is set", "read process.env now"],
    ...["do not force it", "do not --force it", "see tickets/POL-358.", "see POL-359", "358 of pol", "a user_id"],
    ...["a long running user job", "running an id so long", "it won't"],
  );
  expect(await find(query)).toEqual(keys);
});

test("words that stand together rank above words that are near, and those above words that are apart", async () => {
  const gap = "one two three four five six seven eight nine";
  const { find } = await storeOf(`disk full ${gap}`, `full one disk ${gap.slice(4)}`, `disk ${gap} full`);
  expect(await find("disk full")).toEqual(["k0", "k1", "k2"]);
});

test("a word that is nowhere is tried in its nearest spelling, and the reply says so", async () => {
  const { memory, find } = await storeOf("database migration", "a stable build", "a table", {
    tags: ["x"],
    a: "cable",
  });
  expect(await memory.search({ query: "databse imgration" })).toMatchObject({
    results: [{ key: "k0", partial: true }],
    corrected: { databse: "database", imgration: "migration" },
  });
  expect([await find("stable"), await find("table", { tag: "x" })]).toEqual([["k1"], []]);
  expect([await find("databse", { match: "all" }), await find("databas3")]).toEqual([[], []]);
  await memory.delete({ key: "k0" });
  expect(await memory.search({ query: "databse" })).not.toHaveProperty("corrected");
});

test("an empty result says what to try", async () => {
  const { memory } = await storeOf("oak");
  const hint = async (input) => (await memory.search(input)).hint;
  expect(await hint({ query: "oak" })).toBeUndefined();
  expect(await hint({ query: "oak", by: "ada" })).toMatch(/^Nothing that passes the filter.*leave out by/);
  expect(await hint({ query: "oaken", match: "all" })).toMatch(/leave out match/);
  expect(await hint({ query: "oak ash", match: "all" })).toMatch(/leave out match/);
  expect(await hint({ query: "oak-12" })).toMatch(/part of an identifier/);
  expect(await hint({ query: "?!" })).toMatch(/no words/);
});

test("a query may have as many words as fit in its characters", async () => {
  const words = Array.from({ length: 400 }, (_, at) => `w${at}`).join(" ");
  const { find } = await storeOf(words, "w7");
  expect([await find(words), await find(words, { match: "all" })]).toEqual([["k0", "k1"], ["k0"]]);
});

test("among findings that match as well, the surer and then the newer comes first, and copies show once", async () => {
  const finding = (summary, confidence, tags = ["run"]) => ({
    ...{ type: "research_finding", version: 1 },
    data: { topic: "Rate limit", summary, confidence, sources: [], tags },
  });
  const { find } = await storeOf(
    finding("The API allows 300 calls a minute", 0.9),
    ...Array.from({ length: 60 }, (_, at) => finding("The API allows 100 calls a minute", 0.6, [`run${at}`])),
    finding("The API now allows 500 calls a minute", 0.6),
    finding("The API allows 7 calls a minute", 0.2),
  );
  expect(await find("what is the rate limit of the API")).toEqual(["k0", "k61", "k60", "k62"]);
  expect(await find("rate limit", { limit: 1 })).toEqual(["k0"]);
});

test("others' mail changes nothing in an agent's answers", async () => {
  const path = scratchFolder();
  const owner = await connect({ path, backend: "sqlite", durability: "process" }, { cwd: path, env: {} });
  await writeNotes({ transact: (input) => owner.call("transact", input) });
  const limited = localConnection(owner.engine, { access: "agent", proven: true });
  const queries = [...questions.map(({ text }) => text), "slow billing importer mail test", "acquisiton", "certifcate"];
  const answers = () => Promise.all(queries.map((query) => limited.call("search", { query }, { agent: "builder" })));
  const before = await answers();
  for (const body of [...Array(30).fill("slow billing"), ...queries.slice(0, -2), "acquisition", "certifcate"]) {
    await owner.call("mail.send", { recipient: "auditor", subject: "Private", body }, { agent: "research" });
  }
  expect(await answers()).toEqual(before);
  await owner.close();
});

test("an index that grew through any writes and deletes answers as a new one does, and as the texts say", async () => {
  const text = fc.array(fc.constantFrom("oak", "ash", "elm", "fir", "yew", "a-1", "1"), { maxLength: 6 });
  const padded = fc
    .tuple(text, fc.constantFrom(0, 0, 40, 700))
    .map(([words, pad]) => words.join(" ") + " x".repeat(pad));
  const change = fc.tuple(fc.nat(25), fc.option(padded));
  const agrees = async (steps) => {
    const [grown, built] = [await fresh(), await fresh()];
    const values = new Map<string, string>();
    for (const step of steps) {
      for (const [number, value] of step) {
        const key = `k${number}`;
        if (value !== null) values.set(key, value);
        else if (!values.delete(key)) continue;
        for (const memory of [grown, built])
          await (value === null ? memory.delete({ key }) : memory.write({ key, value }));
      }
      await grown.index();
    }
    for (const query of ["oak", "ash elm fir", "a-1", "yew-oak x"]) {
      const ask = async (memory, match) => keysOf(await memory.search({ query, match, limit: 100 }));
      expect(await ask(grown, "any")).toEqual(await ask(built, "any"));
      const all = allOf(query);
      const holders = [...values].filter(([, value]) => countHeld(all, [value]) === all.terms.length);
      expect((await ask(grown, "all")).sort()).toEqual(holders.map(([key]) => key).sort());
    }
    await Promise.all([grown.close(), built.close()]);
  };
  const steps = fc.array(fc.array(change, { maxLength: 5 }), { minLength: 20, maxLength: 40 });
  await fc.assert(fc.asyncProperty(steps, agrees), { seed: 3, numRuns: 8 });
});
