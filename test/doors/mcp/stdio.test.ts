import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { MESSAGE_BYTES } from "../../../src/doors/mcp/messages.js";
import { runCommand, runInProcess, startCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { connectClient, newStore, overStdio } from "./clients.js";

const serve = (store = newStore()) => ["mcp", "--agent", "builder", ...store];
const request = (id, tool, input) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"fleet_${tool}","arguments":${input}}}\n`;
const repliesIn = ({ stdout }) => stdout.trim().split("\n").map(JSON.parse);

test("the tool list is small, in a form that every provider takes, and marks what only reads", async () => {
  const { client } = await connectClient(overStdio(serve().slice(1)));
  const list = await client.listTools();
  const { tools } = list;
  expect(tools.length).toBeLessThanOrEqual(15);
  expect(JSON.stringify(list).length).toBeLessThanOrEqual(11_000);
  const check = ({ type, description, enum: choices, items, properties = {}, required = [], ...rest }) => {
    expect(rest).toEqual({});
    expect(Array.isArray(type)).toBe(false);
    expect(type === "array").toBe(items !== undefined);
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(required));
    for (const child of [...Object.values(properties), ...(items ? [items] : [])]) check(child);
  };
  for (const { name, inputSchema } of tools) {
    expect(name).toMatch(/^fleet_[a-z_]{1,30}$/);
    expect(inputSchema.type).toBe("object");
    check(inputSchema);
  }
  const readOnly = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(readOnly).toEqual(["fleet_brief", "fleet_read", "fleet_search", "fleet_task_show", "fleet_mail_inbox"]);
});

test("a cancelled wait claims nothing", async () => {
  const builder = await connectClient(overStdio(serve().slice(1)));
  const caller = new AbortController();
  const waiting = builder("task_claim", { wait: 600 }, { signal: caller.signal }).catch(() => "cancelled");
  await builder("read");
  caller.abort();
  expect(await waiting).toBe("cancelled");
  await builder("read");
  await builder("task_assign", { task_id: "t", assigned_to: "builder", title: "T", description: "D" });
  expect((await builder("task_claim")).json).toMatchObject({ task_id: "t", attempt: 1 });
});

test("without an agent it refuses to start, and keeps stdout clean", async () => {
  expect(await runCommand(["mcp"])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("--agent") });
});

test("an unknown tool is an error of the protocol, with the nearest name", async () => {
  const builder = await connectClient(overStdio(serve().slice(1)));
  await expect(builder("task_clam")).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("fleet_task_claim"),
  });
});

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: the hosts' own syntax
test.each([
  [["--path", "${workspaceFolder}/shared_memory"], "${workspaceFolder}"],
  [["--path", "${FLEET:-/srv/fleet}"], "${FLEET:-/srv/fleet}"],
  [["--path", "{env:HOME}/fleet"], "{env:HOME}"],
  [["--path", "$HOME/fleet"], "$HOME"],
  [["--path", "%USERPROFILE%/fleet"], "%USERPROFILE%"],
  [["--url", "postgres://fleet:${PASSWORD}@127.0.0.1:1/fleet"], "${PASSWORD}"],
  [["--url", "http://127.0.0.1:1", "--token", "${env:TOKEN}"], "${env:TOKEN}"],
])("a variable that the host did not expand is refused by name: %j", async (flags, variable) => {
  const cwd = scratchFolder();
  const { code, stderr } = await runCommand(serve(flags), { cwd, stdin: request(1, "write", '{"key":"k","value":1}') });
  expect([code, readdirSync(cwd)]).toEqual([2, []]);
  expect(stderr).toContain(`holds ${variable}, a variable`);
});
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: the hosts' own syntax

describe("on the wire", () => {
  test("when the input ends, writes are finished and answered, waits stop, and big integers were kept", async () => {
    const store = newStore();
    const stdin = [
      request(1, "mail_inbox", '{"wait": 600}'),
      request(2, "write", '{"key": "a", "value": {"id": 1234567890123456789}}').replace("\n", "\r\n\n"),
      request(3, "write", JSON.stringify('{"key": "b", "value": 2}')).trim(),
    ].join("");
    const result = await runCommand(serve(store), { stdin });
    expect(result).toMatchObject({ code: 0, stderr: "" });
    expect(
      repliesIn(result)
        .map(({ id }) => id)
        .sort(),
    ).toEqual([1, 2, 3]);
    expect((await runInProcess(["read", "a", ...store])).stdout).toBe('{"id":1234567890123456789}\n');
    expect((await runInProcess(["read", "b", ...store])).stdout).toBe("2\n");
  });

  test("a malformed or oversized message gets an error, and the server carries on", async () => {
    const stdin = [
      "{oops\n",
      '{"id": 1}\n',
      request(2, "write", '{"key": "a", "value": 1, "value": 2}'),
      request(3, "write", `{"key": "a", "value": "${"x".repeat(MESSAGE_BYTES)}"}`),
      request(4, "read", "{}"),
    ].join("");
    expect(repliesIn(await runCommand(serve(), { stdin }))).toMatchObject([
      { id: null, error: { code: -32700 } },
      { id: 1, error: { code: -32600 } },
      { id: 2, error: { message: expect.stringContaining("appears twice") } },
      { id: 3, error: { message: expect.stringContaining("at most") } },
      { id: 4, result: { content: [{ text: '{"keys":[]}' }] } },
    ]);
  });

  test("SIGTERM ends a wait and the server", async () => {
    const server = startCommand(serve());
    server.child.stdin.write(request(1, "task_claim", '{"wait": 600}') + request(2, "read", "{}"));
    await server.printed(/"id":2/);
    server.child.kill("SIGTERM");
    const result = await server.ended;
    expect(result.signal).toBeNull();
    expect(repliesIn(result)[1]).toMatchObject({ id: 1, result: { isError: true } });
  });
});
