import { describe, expect, test } from "vitest";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { openTools } from "./talk.js";

const emptyOf = ({ type, properties = {} }, whole) =>
  ({ array: [], integer: 0, number: 0, boolean: false, object: whole(properties) })[type] ?? "";
const each = (make) => (properties) =>
  Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, make(field)]));

/** What a model puts in a field that it must fill and does not mean. */
const blanks = {
  null: () => null,
  "empty text": () => "",
  '"null"': () => "null",
  "its type's empty value": (field) => emptyOf(field, () => ({})),
  "one empty item": function blank(field) {
    return field.items ? [blank(field.items)] : emptyOf(field, each(blank));
  },
};

/** `given`, with a blank in every other field that the schema shows, at any depth. */
function filledWith(blank, given, { properties, items }) {
  if (Array.isArray(given)) return given.map((item) => filledWith(blank, item, items));
  if (!properties) return given;
  const fields = Object.entries(properties).map(([name, field]) => [
    name,
    name in given ? filledWith(blank, given[name], field) : blank(field),
  ]);
  return { ...given, ...Object.fromEntries(fields) };
}

test.each(Object.entries(blanks))("every tool takes %s in each field that is not meant", async (_, blank) => {
  const { talk, owner } = await openTools();
  const used = new Set();
  const call = async (agent, tool, given) => {
    const { inputSchema } = toolDefinitions.find(({ name }) => name === `fleet_${tool}`);
    const reply = await talk(agent)(tool, filledWith(blank, given, inputSchema));
    expect(reply.error, `${tool}: ${reply.text}`).toBeUndefined();
    used.add(`fleet_${tool}`);
    return reply;
  };
  const task = { assigned_to: "builder", title: "T", description: "D" };
  await call("coordinator", "write", { key: "k", value: 1 });
  expect((await call("builder", "read", { key: "k" })).json.value).toBe(1);
  const { task_id } = (await call("coordinator", "task_assign", { ...task, review_by: "auditor" })).json;
  await call("builder", "brief", {});
  await call("builder", "task_claim", {});
  await call("builder", "task_manage", { task_id, action: "release" });
  await call("builder", "task_claim", {});
  await call("builder", "task_output", { task_id, language: "ts", files: [{ path: "a.ts" }] });
  await call("builder", "task_update", { task_id, status: "completed" });
  await call("auditor", "task_audit", { task_id, verdict: "pass", overall_score: 0, findings: [{ severity: "low" }] });
  expect((await call("builder", "task_show", { task_id })).json.task.state).toBe("completed");
  expect((await call("builder", "task_show", {})).json.tasks).toHaveLength(1);
  await call("builder", "finding_share", { topic: "oak", summary: "S", confidence: 0, sources: [{ url: "u" }] });
  expect((await call("builder", "search", { query: "oak" })).json.results).toHaveLength(1);
  const { message_id } = (await call("builder", "mail_send", { recipient: "auditor", subject: "s", body: "" })).json;
  expect((await call("auditor", "mail_inbox", {})).json.messages).toHaveLength(1);
  await call("auditor", "mail_ack", { message_ids: [message_id] });
  expect(used.size).toBe(toolDefinitions.length);

  const { inputSchema } = toolDefinitions.find(({ name }) => name === "fleet_task_assign");
  await call("coordinator", "task_assign", { tasks: [filledWith(blank, { ...task, task_id: "g" }, inputSchema)] });
  expect((await owner.call("task.show", { task_id: "g" })).task).toMatchObject({ state: "ready", review_by: null });
});

test.each([[[]], ["[]"], [[{ url: "", title: "" }]]])("a finding may have %j as its sources", async (sources) => {
  const { coordinator, owner } = await openTools();
  const { json } = await coordinator("finding_share", { topic: "oak", summary: "S", confidence: 1, sources, key: "" });
  expect((await owner.call("read", { key: json?.key })).value.data.sources).toEqual([]);
});

test("one tool shares a finding with no sources, supersedes it and retires its successor", async () => {
  const { coordinator } = await openTools();
  const share = async (fields) =>
    (await coordinator("finding_share", { topic: "oak", confidence: 0.5, sources: [], key: "", ...fields })).json;
  const first = await share({ summary: "Cheap" });
  const { key, superseded } = await share({ summary: "Costly", supersedes: [first.key] });
  expect(superseded).toEqual([first.key]);
  expect((await coordinator("finding_share", { key, reason: "Sold out", sources: [] })).json.retired).toEqual([key]);
  expect((await coordinator("search", { query: "oak" })).json.results).toEqual([]);
});

test("a field of the tool's other use is dropped, and a tool that writes says so", async () => {
  const { coordinator, assign } = await openTools();
  await coordinator("write", { key: "k", value: 1 });
  expect((await coordinator("read", { key: "k", limit: 20 })).json.value).toBe(1);
  await assign("t");
  const { json } = await coordinator("task_manage", { task_id: "t", action: "cancel", attempt: 1 });
  expect(json).toMatchObject({ state: "cancelled", note: expect.stringContaining("attempt") });
});

test.each(["null", "None", "undefined", "N/A"])("two tasks with the id %j are two tasks", async (placeholder) => {
  const { assign } = await openTools();
  const [first, second] = [await assign(placeholder), await assign(placeholder, { title: "Other" })];
  expect(first.task_id).not.toBe(second.task_id);
});

test("blanks and placeholders stay in prose, keys and stored values", async () => {
  const { coordinator, assign, owner } = await openTools();
  const value = { a: null, b: "", c: [], d: ["null"], wait_for_previous: true };
  await coordinator("write", { key: "null", value });
  expect((await coordinator("read", { key: "null" })).json.value).toEqual(value);
  await assign("t", { title: "None", description: "", own: [""] });
  const { task } = await owner.call("task.show", { task_id: "t" });
  expect(task).toMatchObject({ title: "None", description: "", own: [""] });
});

test("the field that Gemini CLI adds to every call is dropped", async () => {
  const { coordinator, assign, owner } = await openTools();
  expect((await coordinator("read", { wait_for_previous: true })).json).toEqual({ keys: [] });
  await assign("t", { wait_for_previous: false });
  expect((await owner.call("task.show", { task_id: "t" })).task).not.toHaveProperty("wait_for_previous");
});

test("a wait is cut to what every host allows, and the reply says so", async () => {
  const { talk, pinned } = await openTools();
  const waits = [];
  const impatient = {
    call(name, { wait, ...input }, options) {
      if (wait) waits.push(wait);
      return pinned.call(name, input, options);
    },
  };
  for (const tool of ["mail_inbox", "task_claim"]) {
    expect((await talk("builder", impatient)(tool, { wait: 130 })).text).toContain("at most 50 seconds");
    expect((await talk("builder", impatient)(tool, { wait: 20 })).text).not.toContain("at most");
  }
  expect(waits).toEqual([50, 20, 50, 20]);
});

describe("an argument that was swallowed by the text before it", () => {
  const task = { assigned_to: "builder", title: "T" };

  test.each([
    'Do it.</description>\n<parameter name="review_by">auditor',
    'Do it.</parameter>\n<parameter name="review_by">auditor</parameter>',
    "Do it.</description> <review_by>auditor</review_by>",
  ])("is refused by name: %j", async (description) => {
    const { coordinator } = await openTools();
    for (const input of [{ ...task, description }, { tasks: [{ ...task, description }] }]) {
      const { error, text } = await coordinator("task_assign", input);
      expect(error).toBe("invalid");
      expect(text).toMatch(/description.*review_by/);
    }
    expect((await coordinator("task_show")).json.tasks).toEqual([]);
  });

  test("is not seen in ordinary markup", async () => {
    const { coordinator } = await openTools();
    const description = "Parse <item><description>x</description><priority>1</priority></item>";
    expect((await coordinator("task_assign", { ...task, description })).error).toBeUndefined();
  });
});

test("a call that both shares and retires a finding does neither, and says how to correct one", async () => {
  const { owner, coordinator } = await openTools();
  const finding = { topic: "oak", summary: "Cheap", confidence: 1, sources: [] };
  const { key } = (await coordinator("finding_share", finding)).json;
  const reply = await coordinator("finding_share", { ...finding, summary: "Dear", key, reason: "Prices rose" });
  expect(reply).toMatchObject({ error: "invalid", text: expect.stringContaining("supersedes") });
  expect((await owner.call("finding.list", {})).findings).toMatchObject([{ key }]);
});
