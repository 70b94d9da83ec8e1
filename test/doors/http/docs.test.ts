import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { limits } from "../../../src/limits.js";
import { blocksOf, installation, readPage } from "../../support/doc-pages.js";
import { openForTest, serveProcess } from "../../support/server.js";

const run = promisify(execFile);
const programs = { sh: ["bash", "-e", "-c"], js: ["node", "--input-type=module", "-e"], python: ["python3", "-c"] };

test("the examples in docs/server.md run against a real server", async () => {
  const [starting, ...examples] = blocksOf("docs/server.md").filter(({ testedIn }) => testedIn);
  const [init, serving] = starting.code.trim().split("\n");
  const { cwd, env } = installation();
  await run("bash", ["-c", init], { cwd, env });
  // The same line, on a free port.
  expect(serving).toBe("memory-sync serve --port 8080");
  const { url } = await serveProcess([], { cwd });

  const runExample = ({ language, code }, more) => {
    const [program, ...flags] = programs[language];
    return run(program, [...flags, code], { cwd, env: { ...env, MEMORY_SYNC_URL: url, ...more } });
  };
  const printed = [];
  for (const example of examples) printed.push((await runExample(example)).stdout);
  expect(printed.slice(1)).toEqual([expect.stringContaining('"seen"'), "", "Completed count\n"]);
  const owner = await openForTest({ path: `${cwd}/shared_memory` });
  expect((await owner.read({ key: "pages-read" })).value).toBe(1);
  expect((await owner.task.show({ task_id: "count" })).task.state).toBe("completed");

  await owner.as("coordinator").task.assign({ task_id: "more", assigned_to: "builder", title: "t", description: "" });
  const { stdout: token } = await run("memory-sync", ["token", "create", "builder"], { cwd, env });
  await expect(runExample(examples.at(-1))).rejects.toThrow("needs a token");
  expect((await runExample(examples.at(-1), { MEMORY_SYNC_TOKEN: token.trim() })).stdout).toBe("Completed more\n");
});

test("the page states the server's real limits", () => {
  const {
    bodyBytes,
    heldBodyBytes,
    heldReplyBytes,
    waits,
    waitSeconds,
    streams,
    connections,
    slowReaderMs,
    shutdownMs,
  } = limits.server;
  const page = readPage("docs/server.md").replaceAll("\n", " ");
  for (const text of [
    `| ${bodyBytes / 2 ** 20} MiB | 413`,
    `| ${heldBodyBytes / 2 ** 20} MiB | 503`,
    `| ${waitSeconds} seconds |`,
    `| ${heldReplyBytes / 2 ** 20} MiB | 503`,
    `included | ${waits.toLocaleString("en")} |`,
    `Streams | ${streams} |`,
    `Connections | ${connections.toLocaleString("en")} |`,
    `takes nothing for ${slowReaderMs / 1000} seconds`,
    `${shutdownMs / 1000} seconds to finish`,
  ]) {
    expect(page).toContain(text);
  }
});
