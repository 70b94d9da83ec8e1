import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/limits.js";
import { operationList } from "../../src/operations/table.js";
import { expectationOf, restore } from "../formats/saved-stores.js";
import { codeOf } from "../support/doors.js";
import { assignment, audit, envelope, statusUpdate } from "../support/records.js";
import { scratchFolder } from "../support/scratch.js";
import { openForTest, serve, sqliteStore } from "../support/server.js";
import { hasDatabase } from "../support/test-database.js";
import { fuzz, nested, oddJson, outcomeOf, placeIn, withPart } from "./fuzzing.js";

const REFUSALS = ["invalid", "usage", "not_found", "conflict", "forbidden", "too_large"];
const held = { task_id: "held", attempt: 1 };
const task = { assigned_to: "painter", title: "t", description: "", dependencies: ["held"], context_keys: ["plan"] };
const mail = { recipient: "painter", subject: "s", body: "b", reply_to: "answer" };
const finding = { topic: "t", summary: "s", confidence: 1, sources: [{ url: "u" }], tags: ["a"], task_id: "held" };
const schema = {
  type: "object",
  required: ["a"],
  properties: { a: { type: "string", pattern: "a", maxLength: 3 }, b: { $ref: "#/properties/a" }, c: { enum: [1] } },
};

/** Inputs that work on the saved store, so that one bad part of them gets past the first check. */
const soundInputs = {
  write: [
    { key: "k", value: 1 },
    { key: "k", value_json: "1" },
    { key: "k", value: envelope("incident", { title: "t" }) },
    { key: "k", value: envelope("task_assignment", assignment(task)) },
    { key: "k", value: envelope("status_update", statusUpdate({ ...held, agent_id: "builder-2" })) },
  ],
  read: [{ key: "incident/old" }],
  delete: [{ key: "text" }],
  patch: [{ key: "plan", patch: { a: { b: 1 } } }],
  increment: [{ key: "big" }, { key: "count" }],
  transact: [
    {
      checks: [{ key: "none", revision: 0 }],
      writes: [{ key: "k", value: 1, ttl: 9, schema: undefined }],
      deletes: ["d"],
    },
  ],
  history: [{ key: "plan" }],
  "task.assign": [task, { assigned_to: "painter", tasks: [task, task] }],
  "task.update": [{ ...held, status: "in_progress", artifacts: ["a"] }],
  "task.output": [{ ...held, language: "c", files: [{ path: "a", lines: 1 }], test_results: { passed: 1 } }],
  "task.audit": [audit("fail", { task_id: "in review" })],
  "task.renew": [held],
  "task.capture": [{ ...held, text: "a", omitted: 1, end: true }],
  "task.log": [{ ...held, after: 0 }],
  "task.release": [{ task_id: "blocked" }],
  "task.show": [{ task_id: "held" }],
  "task.cancel": [{ task_id: "waiting" }],
  "task.retry": [{ task_id: "waiting" }],
  "mail.send": [mail],
  "mail.ack": [{ message_ids: ["thanks"] }],
  "mail.thread": [{ message_id: "thanks" }],
  "finding.share": [finding],
  search: [{ query: "birch" }],
  brief: [{ store_flags: ["--path"] }],
  "agent.register": [{ id: "new", roles: ["painter"] }],
  "schema.show": [{ name: "incident" }],
  "schema.register": [
    { name: "fresh", schema, dry_run: true },
    {
      name: "incident",
      schema,
      dry_run: true,
      upgrade: { drop: ["x"], rename: { y: "b" }, map: { c: [[2, 1]] }, default: { a: "a" } },
    },
  ],
  validate: [{ value: envelope("research_finding", finding) }],
  "token.revoke": [{ id: "none" }],
};

const cycle = { a: [] };
cycle.a.push(cycle);
const notJson = fc.constantFrom(
  undefined,
  Number.NaN,
  1 / 0,
  1n,
  2n ** 70n,
  10n ** 400n,
  Symbol("s"),
  () => 1,
  new Date(0),
  new Map(),
  Buffer.of(1),
  new Array(2),
  Object.create(null),
  cycle,
  nested(200),
);
const junk = fc.oneof({ arbitrary: oddJson, weight: 4 }, notJson);

function junkInputs([name, { input }]) {
  const absent = Object.fromEntries([...Object.keys(input.properties), "extra"].map((field) => [field, undefined]));
  return (soundInputs[name] ?? [{}]).map((sound) => {
    const places = fc.oneof({ arbitrary: placeIn({ ...absent, ...sound }), weight: 20 }, fc.constant([]));
    const weight = Object.keys(absent).length;
    return {
      arbitrary: fc.record({ name: fc.constant(name), place: places, part: junk, sound: fc.constant(sound) }),
      weight,
    };
  });
}

/** Text that names a place stays inside a scratch folder, and a wait that would be taken is short. */
function confined(input) {
  if (typeof input?.wait === "number" && input.wait > 0.001 && input.wait <= limits.durationSeconds)
    return { ...input, wait: 0.001 };
  const field = ["file", "to"].find((name) => typeof input?.[name] === "string");
  return field ? { ...input, [field]: join(scratchFolder(), `x${input[field].slice(0, 300)}`) } : input;
}

const methodOf = (agent, name) => name.split(".").reduce((group, word) => group[word], agent);

const doors = [
  ...["file-1", "sqlite-1", ...(hasDatabase() ? ["postgres-1"] : [])].map((format) => [format, () => restore(format)]),
  [
    "a server",
    async () => {
      const { url, token } = await serve(await restore("sqlite-1"));
      return { url, token: await token("builder-2", "admin") };
    },
  ],
];

test.each([
  ["task.assign", { tasks: new Array(2) }],
  ["mail.ack", { message_ids: new Array(2) }],
  ["transact", { writes: new Array(2) }],
  ["schema.register", { name: "fresh", schema: { type: { toString: 1 } } }],
  ["task.audit", audit("pass", { reviewed_by: "\0" })],
])("%s refuses the junk that once got past its checks", async (name, input) => {
  const agent = (await openForTest(sqliteStore())).as("a");
  expect(await codeOf(methodOf(agent, name)(input))).toBe("invalid");
});

describe.each(doors)("on %s", (door, open) => {
  test("junk in any part of any operation's input is refused in plain words and changes nothing, or is stored soundly", async () => {
    const memory = await openForTest({ ...(await open()), onNotice() {} });
    const agent = memory.as("builder-2");
    const revision = async () => (await memory.changes({ from_now: true })).cursor;
    const cases = fc.noBias(fc.oneof(...operationList.flatMap(junkInputs)));
    let accepted = 0;
    await fuzz(cases, 400, async ({ name, place, part, sound }) => {
      const input = confined(withPart(sound, place, part));
      const before = await revision();
      const codes = ["export", "migrate"].includes(name) ? [...REFUSALS, "unavailable"] : REFUSALS;
      const { error } = await outcomeOf(() => methodOf(agent, name)(input), codes);
      if (!error) return accepted++;
      const { changes } = await memory.changes({ after: before });
      expect(changes.filter(({ op }) => op !== "expire")).toEqual([]);
    });
    expect(accepted).toBeGreaterThan(20);

    for (const { task_id } of (await memory.task.list({ limit: 10_000 })).tasks) await memory.task.show({ task_id });
    await Promise.all([
      memory.changes(),
      memory.board(),
      agent.brief(),
      memory.mail.list(),
      memory.finding.list(),
      memory.stats(),
    ]);
    expect(Object.keys(Object.prototype)).toEqual([]);
    if (door === "a server") return;
    const file = join(scratchFolder(), "export.jsonl");
    await memory.export({ file });
    const copy = await openForTest({ path: scratchFolder(), backend: "sqlite", ...expectationOf(door).options });
    await copy.import({ file });
    expect((await copy.stats()).tasks).toEqual((await memory.stats()).tasks);
  });
});
