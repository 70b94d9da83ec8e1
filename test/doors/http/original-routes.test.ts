import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { serve } from "../../support/server.js";

const transcript = JSON.parse(readFileSync("test/fixtures/original/rest-transcript.json", "utf8"));

const originalTime = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/);
const withAnyTimes = (response) =>
  JSON.parse(JSON.stringify(response), (field, value) =>
    /^(timestamp|last_sync|last_active|first_seen)$/.test(field) && value.startsWith("2027") ? originalTime : value,
  );

const refusedRecord = (schema, ...problems) => [
  422,
  { error: "Schema validation failed", schema, errors: problems.map((problem) => expect.stringContaining(problem)) },
];

/** Our answer to a recorded request. Each case is a row under "Differences" in docs/server.md. */
function expected({ method, path, body, status, response }) {
  const recorded = withAnyTimes(response);
  if (body?.schema === "no_such_schema") return refusedRecord(body.schema, "Unknown schema type");
  if (body?.key === "bad")
    return refusedRecord(body.schema, "assigned_by", "assigned_to", "title", "description", "urgent");
  if (body?.key === "unchecked") return refusedRecord(body.schema, "object");
  if (body?.key === "nothing") return [201, { status: "written", key: "nothing", agent_id: "coordinator" }];
  if (body?.key === "reports/june")
    return [201, { ...recorded, applied: false, reason: expect.stringContaining("t002") }];
  if (Array.isArray(body)) return [400, { error: "Missing required fields: agent_id, key, value" }];
  if (path.endsWith("%3At001")) return [200, { key: "task:t001", agent_id: "research", value: { status: "active" } }];
  if (path.endsWith("%20note")) return [200, { key: "café note", agent_id: "research", value: "☕" }];
  if (method === "POST" && path === "/cleanup") return [200, { status: "ok", removed: 2 }];
  if (method === "HEAD") return [200, undefined];
  if (status === null) return [404, { error: `Not found: ${path}` }];
  // The refused record is absent, and the null is there in its place.
  if (recorded.keys?.[0]?.key === "unchecked")
    Object.assign(recorded.keys[0], { key: "nothing", value_type: "NoneType" });
  if (path === "/stats") {
    recorded.total_events = 9;
    if (recorded.backend === "file") recorded.metadata.agent_count = 5;
    else
      Object.assign(recorded, { db_path: expect.stringMatching(/memory\.sqlite$/), db_size_bytes: expect.any(Number) });
  }
  return [status, recorded];
}

test.each(["file", "sqlite"])(
  "the script's REST transcript replays on %s, but for the listed differences",
  async (backend) => {
    let offset = 0;
    let now = Date.now();
    // The clock moves only when the transcript says so, as a slow run would otherwise expire its one-second keys.
    const clockOffset = () => now + offset - Date.now();
    const { send } = await serve({ path: scratchFolder(), backend, durability: "process", clockOffset });
    const steps = transcript.filter((step) => step.backend === backend && step.path !== "/");
    expect(steps.length).toBeGreaterThan(35);
    for (const step of steps) {
      offset += (step.wait_before_s ?? 0) * 1000;
      now += 10;
      const { status, json } = await send(step.method, step.path, { body: step.body ?? undefined });
      expect.soft([status, json], `${step.method} ${step.path} ${JSON.stringify(step.body)}`).toEqual(expected(step));
    }
  },
);

test("a write through the script's route refuses a ttl in words, and says which fields it did not use", async () => {
  const { send, owner } = await serve();
  const write = (fields) => send("POST", "/write", { body: { agent_id: "a", key: "k", value: 1, ...fields } });
  expect(await write({ ttl: "1h" })).toMatchObject({ status: 422, json: { error: expect.stringContaining("ttl") } });
  expect((await write({ agent_id: 7 })).status).toBe(422);
  expect((await owner.keys()).keys).toEqual([]);
  expect((await write({ ttl: null, schema: null, colour: "red" })).json.warnings).toEqual([
    expect.stringContaining("colour"),
  ]);
  expect((await write({ if_revision: 0 })).status).toBe(409);
});

test("the script's routes hold a token to its own agent and access", async () => {
  const { send, get, token: make } = await serve();
  const token = await make("research");
  const write = (agent_id) => send("POST", "/write", { token, body: { agent_id, key: "k", value: 1 } });
  expect([(await write("builder")).status, (await write("research")).status]).toEqual([403, 201]);
  expect((await get("/read/builder/k", { token })).status).toBe(403);
  expect((await get("/read/research/k", { token })).json.value).toBe(1);
  expect((await send("DELETE", "/cleanup", { token })).status).toBe(403);
});

test("/keys lists every key, past the size of a page", async () => {
  const { get, owner } = await serve();
  await owner.transact({ writes: Array.from({ length: 1100 }, (_, at) => ({ key: `k${at}`, value: at })) });
  const { total, keys } = (await get("/keys")).json;
  expect([total, keys[0].key, keys.at(-1).key]).toEqual([1100, "k1099", "k0"]);
});
