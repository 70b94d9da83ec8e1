import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { plainCommand } from "../../../src/doors/worker/plain-command.js";
import { work } from "../../../src/doors/worker/work.js";
import { MemorySyncError } from "../../../src/errors.js";
import { fleet, printing } from "./fleet.js";

test("when every first answer is lost, each claim, record and report still lands once", async () => {
  const { memory, assign, events, folder } = await fleet();
  await assign();
  await assign({ task_id: "untouched" });
  const real = await connect({ path: (await memory.stats()).location }, { cwd: folder, env: {} });
  onTestFinished(() => real.close());
  const answered = new Set();
  async function call(name, input, options) {
    const output = await real.call(name, input, options);
    if (answered.has(options.requestId)) return output;
    answered.add(options.requestId);
    throw new MemorySyncError("unavailable", "The reply was lost.");
  }
  const notices = [];
  await work(
    { call },
    {
      ...{ agent: "builder", concurrency: 1, once: true, lease: 600, signal: new AbortController().signal },
      program: plainCommand(
        printing({ recipient: "research", subject: "Hello", body: "" }, { language: "c", files: [] }),
      ),
      env: process.env,
      onEvent() {},
      onNotice: (message) => notices.push(message),
    },
  );
  expect(await events()).toEqual(["assigned", "claimed", "output", "completed"]);
  expect(await events("untouched")).toEqual(["assigned"]);
  expect((await memory.as("research").mail.inbox()).messages).toHaveLength(1);
  expect(notices.slice(0, 2)).toEqual([expect.stringContaining("keeps trying"), "The store is available again."]);
});
