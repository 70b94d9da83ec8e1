import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../../src/doors/library/connect.js";
import { runLander } from "../../../../src/doors/worker/git/lander.js";
import { OperatorNotices } from "../../../../src/doors/worker/git/operator-notices.js";
import { repository } from "../../../support/repository.js";
import { scratchFolder } from "../../../support/scratch.js";
import { stepsIn } from "./fleet-steps.js";

test("the operator is told once that landing is paused, however often it is tried again", async () => {
  const repo = repository();
  const land = { check: ["false"] };
  const steps = await stepsIn(repo, land);
  const branch = await steps.build("a", { "a.txt": "a" });
  const store = await connect({ path: scratchFolder(), backend: "sqlite" }, { cwd: repo.folder, env: {} });
  onTestFinished(() => store.close());
  await store.call("task.assign", { task_id: "a", assigned_to: "builder", title: "t", description: "" });
  const [held, builder] = [{ task_id: "a", attempt: 1 }, { agent: "builder" }];
  await store.call("task.claim", { defer_submit: true }, builder);
  await store.call("task.update", { ...held, status: "completed" }, builder);
  await store.call("task.submit", { ...held, branch }, builder);

  const now = performance.now.bind(performance);
  const [printed, outcomes, stop] = [[], [], new AbortController()];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + outcomes.length * 3_600_000);
  onTestFinished(() => clock.mockRestore());
  const notices = new OperatorNotices(store, (message) => printed.push(message));
  // The clock moves on once the lander has noted the obstacle.
  const onEvent = ({ outcome }) => outcome && setImmediate(() => outcomes.push(outcome));
  const options = { repository: steps.repository, land, notices, signal: stop.signal, onEvent, onNotice() {} };
  const landing = runLander(store, options);
  await vi.waitUntil(() => outcomes.length >= 3, 20_000);
  stop.abort();
  await landing;

  expect(outcomes.slice(0, 3)).toEqual(Array(3).fill("obstacle"));
  expect(printed).toEqual([expect.stringMatching(/^Landing is paused/)]);
  expect((await store.call("mail.inbox", {}, { agent: "operator" })).messages).toHaveLength(1);
});
