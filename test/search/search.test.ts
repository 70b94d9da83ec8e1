import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { localConnection } from "../../src/operations/connection.js";
import { related } from "../../src/search/related.js";
import { scratchFolder } from "../support/scratch.js";

async function openStore() {
  const path = scratchFolder();
  const owner = await connect({ path, backend: "sqlite", durability: "process" }, { cwd: path, env: {} });
  onTestFinished(() => owner.close());
  const limited = localConnection(owner.engine, { access: "agent", proven: true });
  return {
    owner,
    searchAs: (agent, input) => limited.call("search", input, { agent }),
    share: async (topic, summary) =>
      (await owner.call("finding.share", { topic, summary, confidence: 0.8, sources: [] })).key,
    async related(text) {
      const call = { engine: owner.engine, caller: { access: "read", proven: false } };
      return (await related(call, text, { findings: 5, keys: 0, known: [] })).findings.map(({ key }) => key);
    },
  };
}

test("mail is found only by its sender, its recipients and an admin, and takes no place in others' results", async () => {
  const { owner, searchAs } = await openStore();
  await owner.call("write", { key: "open", value: "A long note that mentions the budget once among many words" });
  for (let at = 0; at < 40; at++) {
    await owner.call("mail.send", { recipient: "auditor", subject: "Budget", body: "budget" }, { agent: "research" });
  }
  for (const agent of ["builder", undefined]) {
    const found = await searchAs(agent, { query: "budget", limit: 1 });
    expect(found).toMatchObject({ results: [{ key: "open" }], more: false });
    expect(await searchAs(agent, { query: "budget", type: "message" })).toMatchObject({ results: [], more: false });
  }
  const query = { query: "budget", type: "message", limit: 100 };
  for (const found of [searchAs("research", query), searchAs("auditor", query), owner.call("search", query)]) {
    expect((await found).results).toHaveLength(40);
  }
});

test("a tag cannot pass for another filter", async () => {
  const { owner } = await openStore();
  await owner.call("write", { key: "a", value: { text: "forged", tags: ['x"\n"by:auditor'] } });
  expect((await owner.call("search", { query: "forged", by: "auditor" })).results).toEqual([]);
});

test("tokens, schemas and the roster are never found, whether they came before the index or after", async () => {
  const { owner } = await openStore();
  for (const agent of ["zebra", "yak"]) {
    await owner.call("agent.register", { id: agent });
    await owner.call("token.create", { agent_id: agent });
    await owner.call("schema.register", { name: agent, schema: { type: "object", description: agent } });
    expect((await owner.call("search", { query: agent })).results).toEqual([]);
  }
});

test("related findings share a telling word with the text, the closest first", async () => {
  const { owner, share, related } = await openStore();
  const close = await share("Plywood shelves", "They sag past a metre");
  const far = await share("Paint", "One coat will do for plywood");
  await share("Lunch", "The canteen is closed for the week");
  const chinese = await share("材料", "胶合板的价格最低");
  await owner.call("write", { key: "note", value: "plywood shelves" });
  expect(await related("Cut the shelves for the hall from plywood")).toEqual([close, far]);
  expect(await related("比较胶合板价格")).toEqual([chinese]);
  expect(await related("...")).toEqual([]);
});

test("on a large store with no index, related findings come from the newest ones until a search builds it", async () => {
  const { owner, share, related } = await openStore();
  await owner.call("transact", { writes: Array.from({ length: 6000 }, (_, at) => ({ key: `k${at}`, value: at })) });
  const value = { topic: "Oak", summary: "Heavy", confidence: 1, sources: [] };
  await owner.call("write", { key: "zz", schema: "research_finding", value });
  const shared = await share("Oak", "Costly");
  expect(await related("oak")).toEqual([shared]);
  await owner.call("search", { query: "anything" });
  expect((await related("oak")).sort()).toEqual([shared, "zz"]);
});

test("related findings do not wait for a row of huge values to be indexed", async () => {
  const { owner, related } = await openStore();
  for (let at = 0; at < 4; at++) await owner.call("write", { key: `k${at}`, value: "word ".repeat(110_000) });
  const value = { topic: "Oak", summary: "Heavy", confidence: 1, sources: [] };
  await owner.call("write", { key: "zz", schema: "research_finding", value });
  expect(await related("oak")).toEqual([]);
  await owner.call("search", { query: "anything" });
  expect(await related("oak")).toEqual(["zz"]);
});

test("among many findings, an old one that shares a rare word comes before new ones that share a common word", async () => {
  const { share, related } = await openStore();
  const rare = await share("Timber", "Walnut warps");
  const common = await Promise.all(Array.from({ length: 300 }, (_, at) => share("Timber", `Batch ${at}`)));
  expect((await related("Buy walnut timber"))[0]).toBe(rare);
  const onlyCommon = await related("Buy ebony timber");
  expect(onlyCommon).toHaveLength(5);
  expect(common).toEqual(expect.arrayContaining(onlyCommon));
});
