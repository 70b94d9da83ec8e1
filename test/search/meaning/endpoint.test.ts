import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { openMemory } from "../../../src/index.js";
import { localConnection } from "../../../src/operations/connection.js";
import { open } from "../../memory/transfer/stores.js";
import { backends } from "../../support/backends.js";
import { failure } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { fill } from "../queries.js";
import { serve } from "./scripted-server.js";

const senses = [/\b(car|automobile)\b/, /\b(dog|puppy)\b/, /\b(rain|drizzle)\b/];

/** A scripted model that knows three things. The one named "other" has them in another order. */
async function scriptedEndpoint() {
  const endpoint = { url: "", texts: [], requests: [], answer: undefined };
  const address = await serve(async (request, response) => {
    const { model, input } = await json(request);
    endpoint.requests.push({ path: request.url, key: request.headers.authorization });
    if (endpoint.answer?.(response, input)) return;
    endpoint.texts.push(...input);
    const data = input.map((text, index) => {
      const known = senses.map((sense) => Number(sense.test(text)));
      return { index, embedding: [...(model === "other" ? known.toReversed() : known), 0.1] };
    });
    response.end(JSON.stringify({ data: data.reverse() }));
  });
  return Object.assign(endpoint, { url: `${address}/v1` });
}

const sqlite = () => ({ path: scratchFolder(), backend: "sqlite", durability: "process" });
const keysOf = ({ results }) => results.map(({ key, id }) => key ?? id);

async function withEndpoint(place = sqlite(), more = {}) {
  const endpoint = await scriptedEndpoint();
  const settings = { ...place, search: { url: endpoint.url, model: "scripted", ...more } };
  const memory = await open(settings);
  await memory.write({ key: "a", value: "the automobile is red" });
  await memory.write({ key: "b", value: "a puppy barks" });
  return {
    endpoint,
    settings,
    memory,
    find: async (query, input = {}) => keysOf(await memory.search({ query, ...input })),
  };
}

describe.each(backends)("meaning on a $name store", ({ fresh }) => {
  test("finds what shares no word, follows each write, and sends nothing until a search", async () => {
    const { endpoint, memory, find } = await withEndpoint(fresh());
    expect(endpoint.requests).toEqual([]);
    expect(await memory.search({ query: "my car" })).toEqual({
      results: [expect.objectContaining({ key: "a", partial: true })],
      more: false,
    });
    await memory.write({ key: "a", value: "drizzle all day" });
    await memory.write({ key: "long", value: `${"Nothing here. ".repeat(500)}An automobile.` });
    expect([await find("car"), await find("rain")]).toEqual([
      expect.arrayContaining(["long"]),
      expect.arrayContaining(["a"]),
    ]);
    expect(await find("car")).not.toContain("a");
    expect([await find("dog", { match: "all" }), await find("dog-7"), await find("dog", { by: "ada" })]).toEqual([
      [],
      [],
      [],
    ]);
    expect(endpoint.requests[0].path).toBe("/v1/embeddings");
  });
});

test("a text that is written again unchanged is not embedded again", async () => {
  const { endpoint, memory, find } = await withEndpoint();
  await find("car");
  await memory.write({ key: "a", value: "the automobile is red" });
  expect(await find("car")).toEqual(["a"]);
  expect(endpoint.texts.filter((text) => text.includes("automobile"))).toHaveLength(1);
});

test("a change of model rebuilds the vectors", async () => {
  const { settings, memory, find } = await withEndpoint();
  expect(await memory.index()).toEqual({ documents: 2, embedded: 2, model: "scripted" });
  expect(await memory.index()).toMatchObject({ embedded: 0 });
  const other = await open({ ...settings, search: { ...settings.search, model: "other" } });
  expect([keysOf(await other.search({ query: "car" })), await find("car")]).toEqual([["a"], ["a"]]);
});

test("far behind, words answer and say so; index reports progress, and goes on from where it was stopped", async () => {
  const { endpoint, memory, find } = await withEndpoint();
  await fill(memory, 400, (at) => `drizzle number ${at}`);
  const stop = new AbortController();
  const progress = [];
  const onProgress = (step) => progress.push(step) === 2 && stop.abort();
  await expect(memory.index({}, { signal: stop.signal, onProgress })).rejects.toThrow();
  expect(progress).toEqual([32, 64].map((done) => ({ step: "embed", done, total: 402 })));
  expect(await memory.search({ query: "red car" })).toMatchObject({
    results: [{ key: "a" }],
    notice: expect.stringMatching(/^Only words.*index/),
  });
  await memory.index();
  expect(await find("dog")).toEqual(["b"]);
  expect(endpoint.texts.filter((text) => text.includes("puppy"))).toHaveLength(1);
});

test("a process that stays works through a backlog by itself", async () => {
  const { endpoint, memory } = await withEndpoint();
  await fill(memory, 300, (at) => `drizzle number ${at}`);
  expect(await memory.search({ query: "dog" })).toHaveProperty("notice");
  await vi.waitFor(() => expect(endpoint.texts.join()).toContain("number 299"), { timeout: 50_000 });
  expect(keysOf(await memory.search({ query: "dog" }))).toEqual(["b"]);
});

test.each([
  ["a refusal", (response) => response.writeHead(401).end("bad key sk-secret"), /status 401.*key_env/],
  ["a redirect", (response) => response.writeHead(307, { location: "/elsewhere" }).end(), /status 307/],
  ["a web page", (response) => response.end("<html>"), /a vector for each text/],
  ["too few vectors", (response) => response.end('{"data": []}'), /a vector for each text/],
  ["a dropped connection", (response) => response.destroy(), /cannot be reached/],
])("after %s, words answer, index fails, and both say why without the key", async (_, answer, why) => {
  vi.stubEnv("EMBEDDINGS_KEY", "sk-secret");
  onTestFinished(() => vi.unstubAllEnvs());
  const { endpoint, memory, find } = await withEndpoint(sqlite(), { key_env: "EMBEDDINGS_KEY" });
  endpoint.answer = answer;
  const reply = await memory.search({ query: "red car" });
  const error = await failure(memory.index());
  expect([keysOf(reply), error.code]).toEqual([["a"], "unavailable"]);
  for (const text of [reply.notice, error.message])
    expect([why.test(text), text.includes("secret")]).toEqual([true, false]);
  expect(endpoint.requests[0].key).toBe("Bearer sk-secret");
  endpoint.answer = undefined;
  await memory.index();
  expect(await find("dog")).toEqual(["b"]);
});

test("nothing is sent while the key's variable is not set", async () => {
  const { endpoint, memory } = await withEndpoint(sqlite(), { key_env: "NO_SUCH_EMBEDDINGS_KEY" });
  expect([(await failure(memory.index())).message, endpoint.requests]).toEqual([expect.stringMatching(/not set/), []]);
});

test("an endpoint that takes only a few short texts is sent them so", async () => {
  const { endpoint, memory, find } = await withEndpoint();
  await memory.write({ key: "c", value: `drizzle ${"and more ".repeat(100)}` });
  endpoint.answer = (response, input) =>
    (input.length > 2 || input.join().length > 300) && response.writeHead(413).end();
  expect([await find("rain"), await find("dog")]).toEqual([["c"], ["b"]]);
});

test("a busy endpoint is asked again", async () => {
  const { endpoint, find } = await withEndpoint();
  endpoint.answer = (response) => endpoint.requests.length === 1 && response.writeHead(429).end();
  expect(await find("dog")).toEqual(["b"]);
});

test("a briefing finds by meaning, and does without an endpoint that hangs", async () => {
  const { endpoint, memory } = await withEndpoint();
  await memory.task.assign({ assigned_to: "builder", title: "Walk the dog", description: "Mind what is red" });
  await memory.index();
  const brief = async () => (await memory.as("builder").brief({})).text;
  expect(await brief()).toContain("a puppy barks");
  endpoint.answer = () => true;
  expect(await brief()).toMatch(/^(?![\s\S]*puppy)[\s\S]*Walk the dog/);
});

test("others' mail is not found by its meaning", async () => {
  const { settings } = await withEndpoint();
  const owner = await connect(settings, { cwd: settings.path, env: {} });
  onTestFinished(() => owner.close());
  await owner.call("mail.send", { recipient: "auditor", subject: "Weather", body: "drizzle" }, { agent: "research" });
  const limited = localConnection(owner.engine, { access: "agent", proven: true });
  const found = async (agent) => (await limited.call("search", { query: "rain" }, { agent })).results.length;
  expect([await found("auditor"), await found("builder")]).toEqual([1, 0]);
});

test("without the optional package, the error gives the command that installs it", async () => {
  const memory = await open({ ...sqlite(), search: { model: "local" } });
  await memory.write({ key: "a", value: "oak" });
  const command = expect.stringMatching(/npm install .*@huggingface\/transformers/);
  expect(await failure(memory.index())).toMatchObject({ code: "unavailable", message: command });
  expect(await memory.search({ query: "oak" })).toMatchObject({ results: [{ key: "a" }], notice: command });
});

test.each([
  [{ model: "bge" }, "search.model"],
  [{ model: "m", url: "localhost:11434" }, "search.url"],
  [{ model: "m", url: "http://me:sk-secret@127.0.0.1" }, "search.url"],
  [{ model: "m", url: "http://127.0.0.1", key_env: "sk-secret" }, "search.key_env"],
  [{ model: "local", rerenk: true }, "search.rerenk"],
])("the settings %j are refused by name", async (search, path) => {
  const error = await failure(openMemory({ ...sqlite(), search }));
  expect([error.issues.map((issue) => issue.path), error.message.includes("secret")]).toEqual([[path], false]);
});

test("another model of the same name and width rebuilds the vectors, and a little noise does not", async () => {
  const { endpoint, memory, find } = await withEndpoint();
  const answerWith = (arrange) => (response, input) => {
    const known = (text) => senses.map((sense) => Number(sense.test(text)));
    const vectorOf = (text) => [...known(text), Number(!known(text).includes(1))];
    return response.end(JSON.stringify({ data: input.map((text) => ({ embedding: arrange(vectorOf(text)) })) }));
  };
  endpoint.answer = answerWith((vector) => vector);
  expect(await find("car")).toEqual(["a"]);
  endpoint.answer = answerWith((vector) => vector.map((value) => value + 0.02));
  expect(await memory.index()).toMatchObject({ embedded: 0 });
  endpoint.answer = answerWith((vector) => [vector.at(-1), ...vector.slice(0, -1)]);
  expect(await find("car")).toEqual(["a"]);
});

test("a text that the endpoint refuses is found by its words, and stops no other", async () => {
  const { endpoint, memory, find } = await withEndpoint();
  await memory.write({ key: "c", value: "forbidden" });
  await memory.write({ key: "d", value: "drizzle" });
  endpoint.answer = (response, input) => input.join().includes("forbidden") && response.writeHead(400).end();
  expect(await find("rain")).toEqual(["d"]);
  expect(await memory.search({ query: "forbidden" })).toMatchObject({
    results: [{ key: "c" }],
    notice: expect.stringMatching(/status 400/),
  });
});
