import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { scratchFolder } from "../support/scratch.js";
import { openForTest } from "../support/server.js";

const openAt = (path) => openForTest({ path, backend: "sqlite", durability: "process" });

test("a writer that never pauses lets timers run, even where the date stands still", async () => {
  const memory = await openAt(scratchFolder());
  await memory.write({ key: "k", value: 0 });
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  let [turns, writes] = [0, 0];
  const count = () => ++turns < 20 && setImmediate(count);
  setImmediate(count);
  while (turns < 20 && writes < 2000) await memory.write({ key: "k", value: ++writes });
  expect(turns).toBe(20);
});

test("processes take turns once they conflict, and not because one's own calls do", async () => {
  const path = scratchFolder();
  const [one, other] = [await openAt(path), await openAt(path)];
  const race = (memories) => Promise.all(memories.map((memory) => memory.increment({ key: "n" })));
  const takesTurns = () => existsSync(join(path, ".memory-sync.turn"));
  await race([one, one, one, one]);
  expect(takesTurns()).toBe(false);
  await expect.poll(() => race([one, other, one, other]).then(takesTurns)).toBe(true);
});

test("a call that starts again after a guess gives back its turn", async () => {
  const store = await connect({ path: scratchFolder(), backend: "sqlite" }, { cwd: process.cwd(), env: {} });
  const task = { task_id: "t", assigned_to: "builder", title: "t", description: "" };
  await store.call("task.assign", task);
  await store.engine.store.noteRival();
  for (const _ of [1, 2]) {
    expect((await store.call("task.assign", task)).existed).toBe(true);
    await expect(store.call("task.assign", { ...task, title: "other" })).rejects.toThrow(/already exists/);
    // Longer than a turn, so that the next call waits for this one's to end.
    await sleep(40);
  }
  await store.close();
}, 10_000);
