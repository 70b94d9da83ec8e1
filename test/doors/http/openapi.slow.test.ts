import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { restore } from "../../formats/saved-stores.js";
import { hasPythonPackages, pythonProgram } from "../../support/python.js";
import { scratchFolder } from "../../support/scratch.js";
import { serve } from "../../support/server.js";

/** Resolves to what the program printed, which is also the message if it fails. */
const run = (program, words, cwd) =>
  new Promise((resolve, reject) => {
    const env = { PATH: pythonProgram(""), PYTHONPATH: cwd, HOME: cwd, NO_COLOR: "1" };
    execFile(pythonProgram(program), words, { cwd, env, maxBuffer: 1e8 }, (error, stdout, stderr) =>
      error ? reject(new Error(stdout + stderr)) : resolve(stdout + stderr),
    );
  });

describe.skipIf(!hasPythonPackages)("/openapi.json", () => {
  test("gives a generated Python client that works a task", async () => {
    const { url } = await serve();
    const folder = scratchFolder();
    const flags = ["--url", `${url}/openapi.json`, "--meta", "none", "--fail-on-warning"];
    await run("openapi-python-client", ["generate", ...flags], folder);
    const printed = await run("python", [join(import.meta.dirname, "work-a-task.py"), url], folder);
    expect(printed).toBe("ready\nCount the crates 1 UTC\ncompleted\ncoordinator\nnot_found\n");
  });

  test("describes all that schemathesis can get the server to say", async () => {
    const { url, token, logged } = await serve(await restore("sqlite-1"), { limits: { waitSeconds: 0.01 } });
    const folder = scratchFolder();
    // No schema can say which agents and record types a store has, so input that fits it may still be refused.
    const statuses = JSON.stringify(["2xx", "400", "403", "404", "409", "413", "422"]);
    writeFileSync(
      join(folder, "schemathesis.toml"),
      `[checks.positive_data_acceptance]\nexpected-statuses = ${statuses}\n`,
    );
    const flags = "--checks all --phases coverage,fuzzing --max-examples 5 --seed 13 --exclude-path /v1/events";
    const bearer = `Authorization: Bearer ${await token("builder-2", "admin")}`;
    const headers = ["-H", bearer, "-H", "Memory-Sync-Agent: builder-2"];
    const printed = await run("schemathesis", ["run", `${url}/openapi.json`, ...headers, ...flags.split(" ")], folder);
    expect(Number(/(\d+) generated/.exec(printed)?.[1])).toBeGreaterThan(1000);
    expect(logged).toEqual([]);
  });
});
