import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { digestOf } from "../../../src/doors/notify/digest.js";
import { runOperatorDuties } from "../../../src/doors/notify/operator-duties.js";
import { formatOf } from "../../../src/doors/notify/webhook.js";
import { backends } from "../../support/backends.js";
import { runCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { openForTest, serveProcess, sqliteStore } from "../../support/server.js";
import { eventually } from "../worker/fleet.js";

/** A webhook on loopback. It keeps what it accepts, which is everything while `status` is 200. */
async function receiver() {
  const hook = { status: 200, got: [], refused: 0, url: "" };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (hook.status === 200) hook.got.push({ path: request.url, headers: request.headers, body });
    else hook.refused++;
    if (hook.status === 0) request.destroy();
    else response.writeHead(hook.status, { location: "/elsewhere" }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  hook.url = `http://127.0.0.1:${server.address().port}`;
  return hook;
}

async function deliver(store, notify) {
  const connection = await connect({ ...store, notify }, { cwd: scratchFolder(), env: {} });
  const [stopping, logged] = [new AbortController(), []];
  const log = (line) => logged.push(line);
  const duties = runOperatorDuties(connection, { allowCommands: true, signal: stopping.signal, log });
  onTestFinished(async () => {
    stopping.abort();
    await duties;
    await connection.close();
  });
  return logged;
}

function project(notify) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "config.json"), JSON.stringify({ sharedMemory: { backend: "sqlite", notify } }));
  return cwd;
}

async function tell(memory, subject, fields = {}) {
  // Registered, so that broadcasts reach it too.
  await memory.agent.register({ id: "operator" });
  return memory.as("builder").mail.send({ recipient: "operator", subject, body: "", ...fields });
}

test("a notification survives a receiver that is down and a restart, and the URL is never logged", async () => {
  const hook = await receiver();
  const cwd = project([{ url_env: "HOOK" }, { command: ["touch", "ran"] }]);
  const options = { cwd, env: { HOOK: `${hook.url}/hush-hush` } };
  const memory = await openForTest({ config: join(cwd, "config.json") });
  await tell(memory, "First");
  hook.status = 0;
  const first = await serveProcess([], options);
  await first.printed(/notify\[0\] failed/);
  first.child.kill("SIGKILL");
  const { stderr } = await first.ended;
  expect(stderr).toContain("notify[1] is a command");
  expect(stderr).not.toMatch(/hush|127\.0\.0\.1/);

  hook.status = 200;
  const { revision } = await memory.stats();
  const second = await serveProcess([], options);
  await eventually(async () => (await memory.stats()).revision).toBeGreaterThan(revision);
  second.child.kill("SIGTERM");
  expect(await second.ended).toMatchObject({ code: 0 });
  await tell(memory, "Second");
  await serveProcess([], options);
  await eventually(() => hook.got.map(({ body }) => body)).toEqual(["builder: First", "builder: Second"]);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("a burst is one notification on every backend, urgent mail first, without broadcasts or what was read", async () => {
  const check = async ({ fresh }) => {
    const [hook, store] = [await receiver(), fresh()];
    const memory = await openForTest(store);
    await Promise.all(Array.from({ length: 60 }, (_, at) => tell(memory, `Routine ${at}`)));
    await tell(memory, "Fire", { priority: "critical" });
    await tell(memory, "To all", { recipient: "*broadcast*" });
    await memory.as("operator").mail.ack({ message_id: (await tell(memory, "Seen")).message_id });
    await deliver(store, [{ url: hook.url }]);
    await eventually(() => hook.got).toHaveLength(1);
    expect(hook.got[0].body).toMatch(/^61 new messages for the operator\nbuilder: Fire\n.*And 21 more/s);
  };
  await Promise.all(backends.map(check));
});

test("each receiver gets plain text in its own form, and one that fails holds up no other", async () => {
  const [hook, moved, store, folder] = [await receiver(), await receiver(), sqliteStore(), scratchFolder()];
  await tell(await openForTest(store), "<!channel> @everyone", { body: "```\n[a](b) & \x1b[0m" });
  moved.status = 301;
  const logged = await deliver(store, [
    { url: moved.url },
    { url: `${hook.url}/slack`, format: "slack" },
    { url: `${hook.url}/discord?thread_id=1`, format: "discord" },
    { url: `${hook.url.replace("//", "//me:p%40ss@")}/ntfy` },
    { command: ["sh", "-c", 'cat > "$0"', join(folder, "got")] },
  ]);
  await eventually(() => [hook.got.length, logged.length]).toEqual([3, 1]);
  const [discord, ntfy, slack] = hook.got.sort((a, b) => a.path.localeCompare(b.path));
  const text = "builder: <!channel> @everyone\n  ```\n  [a](b) & \\u001b[0m";
  expect(ntfy).toMatchObject({ body: text, headers: { authorization: `Basic ${btoa("me:p@ss")}` } });
  expect(JSON.parse(slack.body)).toMatchObject({
    mrkdwn: false,
    text: expect.stringMatching(/&lt;!channel&gt;.*&amp;/s),
  });
  expect(discord.path).toBe("/discord?thread_id=1&wait=true");
  const content = `\`\`\`\n${text.replace("```", "``")}\n\`\`\``;
  expect(JSON.parse(discord.body)).toEqual({ content, allowed_mentions: { parse: [] }, flags: 4 });
  await eventually(() => readFileSync(join(folder, "got"), "utf8")).toBe(`${text}\n`);

  expect(logged).toEqual(["notify[0] failed, and will be tried again: HTTP status 301"]);
  moved.status = 200;
  await eventually(() => moved.got).toMatchObject([{ path: "/", body: text }]);
});

test("serve tells the operator of a holder that has died, though nobody calls the store", async () => {
  const hook = await receiver();
  const cwd = project([{ url: hook.url }]);
  await serveProcess([], { cwd });
  const memory = await openForTest({ config: join(cwd, "config.json") });
  await memory
    .as("coordinator")
    .task.assign({ task_id: "orphan", assigned_to: "builder", title: "T", description: "" });
  await memory.as("builder").task.claim({ lease: 0.2 });
  await eventually(() => hook.got).toMatchObject([
    { body: expect.stringMatching(/orphan.*lapsed|lease.*orphan|orphan.*lease/is) },
  ]);
});

test("a service is known by its host", () => {
  const hosts = [
    "hooks.slack.com/x",
    "discord.com/api/webhooks/1/x",
    "discord.com/api/webhooks/1/x/slack",
    "ntfy.sh/x",
  ];
  expect(hosts.map((host) => formatOf(new URL(`https://${host}`)))).toEqual(["slack", "discord", "slack", "text"]);
});

test("whatever the mail, a notification fits Discord and ntfy", () => {
  const text = fc.tuple(fc.string({ unit: "binary", minLength: 1 }), fc.nat(600)).map(([a, n]) => a.repeat(n));
  const mail = fc.array(fc.record({ sender: text, subject: text, body: text }), { minLength: 1, maxLength: 8 });
  const fits = (messages) => {
    const digest = digestOf(messages, messages.length);
    return Buffer.byteLength(digest) <= 1990 && digest.isWellFormed();
  };
  fc.assert(fc.property(mail, fits), { seed: 1 });
});

describe("a wrong setting is refused by name, without its secret", () => {
  test.each([
    ["http://127.0.0.1/hush", /notify must be a list/],
    [["http://127.0.0.1/hush"], /notify\[0\] must be an object/],
    [[{ uri: "http://127.0.0.1/hush" }], /notify\[0\] has "uri"/],
    [[{ url: "127.0.0.1/hush" }], /notify\[0\] needs a url/],
    [[{ url_env: "http://127.0.0.1/hush" }], /name of a variable/],
    [[{ url_env: "UNSET" }], /UNSET, which is not set/],
  ])("%j", async (notify, message) => {
    const { code, stderr } = await runCommand(["serve", "--port", "0"], { cwd: project(notify) });
    expect(code).toBeGreaterThan(0);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain("hush");
  });
});
