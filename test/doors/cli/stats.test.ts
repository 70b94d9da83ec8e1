import { expect, test } from "vitest";
import { runInProcess } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

test("stats shows whose mail is piling up", async () => {
  const path = scratchFolder();
  await runInProcess(["mail", "send", "builder", "Wood", "Oak", "--path", path]);
  expect((await runInProcess(["stats", "--path", path])).stdout).toMatch(/Unread mail +1 for builder/);
});
