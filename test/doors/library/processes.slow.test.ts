import { describe, expect, test, vi } from "vitest";
import { openMemory } from "../../../src/index.js";
import { backends } from "../../support/backends.js";
import { agentProcess, CLEAN_EXIT } from "../../support/processes.js";

async function together(count, store, body) {
  const ends = Array.from({ length: count }, (_, n) => agentProcess(store, `const n = ${n}; ${body}`).ended);
  expect(await Promise.all(ends)).toEqual(Array(count).fill(CLEAN_EXIT));
  return openMemory(store);
}

describe.each(backends)("processes that share a $name store", ({ fresh }) => {
  test("five write 20 keys each, and all 100 are there", async () => {
    const body = 'for (let i = 0; i < 20; i++) await memory.as("a" + n).write({ key: n + "/" + i, value: i });';
    await using memory = await together(5, fresh(), body);
    expect((await memory.keys()).keys).toHaveLength(100);
    expect(Object.values((await memory.stats()).agents).map((agent) => agent.write_count)).toEqual(Array(5).fill(20));
  });

  test("eight increment one key 100 times, and it ends at 800", async () => {
    await using memory = await together(
      8,
      fresh(),
      'for (let i = 0; i < 100; i++) await memory.increment({ key: "n" });',
    );
    expect((await memory.read({ key: "n" })).value).toBe(800);
  });

  test("every acknowledged write survives SIGKILL, and the next writer goes on", async () => {
    const store = fresh();
    const acknowledged = [];
    for (const round of [1, 2, 3]) {
      const body = `for (let i = 0; ; i++) say((await memory.write({ key: "${round}/" + i, value: "x".repeat(2000) })).key);`;
      const writer = agentProcess(store, body);
      await vi.waitUntil(() => writer.said.length > round * 7, { timeout: 30_000, interval: 3 });
      await writer.kill();
      acknowledged.push(...writer.said);
    }
    await using memory = await openMemory(store);
    const stored = new Set((await memory.keys({ limit: 10_000 })).keys.map(({ key }) => key));
    expect(acknowledged.filter((key) => !stored.has(key))).toEqual([]);
  });

  test("a waiter is woken by another process, even if the store did not exist when it began", async () => {
    const store = fresh();
    const waiter = agentProcess(
      store,
      'say("up"); say((await memory.as("builder").task.claim({ wait: 50 })).task.title);',
    );
    await vi.waitUntil(() => waiter.said.length > 0, { timeout: 30_000 });
    await using memory = await openMemory(store);
    await memory.task.assign({ assigned_to: "builder", title: "Wake up", description: "" });
    expect([await waiter.ended, waiter.said]).toEqual([CLEAN_EXIT, ["up", "Wake up"]]);
  });
});
