import { execFileSync, spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { openForTest } from "../support/server.js";
import { hasDatabase } from "../support/test-database.js";
import { restore } from "./saved-stores.js";

/** The last version that wrote format 1. A shallow clone lacks it. */
const RELEASED = "f9d3036";
const isInHistory = spawnSync("git", ["cat-file", "-e", RELEASED]).status === 0;

let library = "";

function buildReleased() {
  const cwd = scratchFolder();
  execFileSync("git", ["archive", "--output", join(cwd, "source.tar"), RELEASED]);
  execFileSync("tar", ["-xf", "source.tar"], { cwd });
  execFileSync("npm", ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit"], { cwd });
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd });
  library = pathToFileURL(join(cwd, "dist/library/index.js")).href;
}

/** A process of the released version. Give it a call as code, and it answers "ok" or the error's message. */
function releasedProcess({ path, url }) {
  const program = `
    import { createInterface } from "node:readline";
    import { openMemory } from ${JSON.stringify(library)};
    let opening;
    for await (const call of createInterface({ input: process.stdin })) {
      opening ??= openMemory(${JSON.stringify({ path, url })});
      console.log(await opening.then((memory) => eval("memory.as('builder-2')." + call)).then(() => "ok", (error) => error.message));
    }`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (call) => {
    child.stdin.write(`${call}\n`);
    return (await answers.next()).value;
  };
}

const calls = [
  'read({ key: "plan" })',
  'task.show({ task_id: "held" })',
  "task.list()",
  "task.claim()",
  'write({ key: "old", value: 1 })',
];

describe.skipIf(!isInHistory)("the released version", () => {
  beforeAll(buildReleased);

  test.each(["file", "sqlite", ...(hasDatabase() ? ["postgres"] : [])])(
    "shares a %s store until this one writes, and then refuses it",
    async (backend) => {
      const store = await restore(`${backend}-1`);
      const running = releasedProcess(store);
      const memory = (await openForTest(store)).as("research");
      await memory.read({ key: "plan" });
      for (const call of calls) expect(await running(call), call).toBe("ok");
      expect((await memory.read({ key: "old" })).value).toBe(1);

      await memory.write({ key: "new", value: 2 });
      for (const ask of [running, releasedProcess(store)]) {
        for (const call of calls)
          expect(await ask(call), call).toMatch(/has format 2.*Upgrade memory-sync|upgraded by a newer memory-sync/);
      }
    },
  );
});
