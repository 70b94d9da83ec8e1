import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSettings } from "../../src/config/settings.js";
import { connect } from "../../src/doors/library/connect.js";
import { failure } from "../support/doors.js";
import { scratchFolder } from "../support/scratch.js";

const builder = (settings) => ({ workers: { builder: { host: "claude", ...settings } } });
const script = (settings) => ({ workers: { digest: { command: ["digest"], ...settings } } });

test.each([
  [builder({ cuont: 2 }), /workers\.builder\.cuont.*"count"/],
  [builder({ host: "Claude" }), /workers\.builder\.host.*"claude"/],
  [builder({ count: 0 }), /workers\.builder\.count/],
  [builder({ timeout: "45 minutes" }), /workers\.builder\.timeout.*"45 minutes"/],
  [builder({ stall: 0 }), /workers\.builder\.stall/],
  [builder({ command: ["make"] }), /workers\.builder has both/],
  [builder({ verdict: "exit-code" }), /workers\.builder\.verdict/],
  [builder({ prepare: ["npm", "ci"] }), /workers\.builder\.prepare.*worktree/],
  [script({ command: "python3 digest.py" }), /workers\.digest\.command/],
  [script({ command: [""] }), /workers\.digest\.command/],
  [script({ args: ["-v"] }), /workers\.digest\.args/],
  [script({ instructions: "Be brief." }), /workers\.digest\.instructions/],
  [{ workers: { builder: {} } }, /workers\.builder needs a host/],
  [{ workers: { landing: { host: "codex" } } }, /workers\.landing/],
  [{ workers: { "../x": { host: "codex" } } }, /not a role's name/],
  [{ workers: { a: { host: "codex" }, "a-1": { host: "codex" } } }, /workers\.a-1/],
  [{ land: { chekc: ["npm", "test"] } }, /land\.chekc.*"check"/],
  [{ land: { check: [] } }, /land\.check/],
  [{ land: { branch: "main", base: "main" } }, /land\.branch/],
])("a wrong setting is refused by name: %j", async (settings, message) => {
  expect((await failure(checkSettings(settings, "It"))).message).toMatch(message);
});

test("workers are known agents with their role, to any process that reads the config", async () => {
  const cwd = scratchFolder();
  const sharedMemory = { ...builder({ count: 2, timeout: "45m" }), agents: { "builder-2": ["docs"], lead: [] } };
  writeFileSync(join(cwd, "config.json"), JSON.stringify({ sharedMemory }));
  const connection = await connect({}, { cwd, env: {} });
  await connection.call(
    "task.assign",
    { task_id: "a", title: "A", description: "A", assigned_to: "builder" },
    { agent: "lead" },
  );
  const { agents } = await connection.call("agent.list", {}, {});
  expect(Object.fromEntries(agents.map(({ id, roles }) => [id, roles]))).toMatchObject({
    "builder-1": ["builder"],
    "builder-2": ["builder", "docs"],
  });
  expect((await connection.call("task.claim", {}, { agent: "builder-1" })).task.task_id).toBe("a");
  await connection.close();
});
