import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { KeySpace } from "../../../src/storage/key-space.js";
import { openForTest } from "../../support/server.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";
import { commit, newStore, put } from "../conformance/store-under-test.js";
import { at } from "./own-cluster.js";

const task = (task_id, fields) => ({ task_id, assigned_to: "builder", title: "t", description: "", ...fields });
const done = (task_id, fields) => ({ task_id, attempt: 1, status: "completed", ...fields });

/** A builder that has claimed task "a", and another process. */
async function holderAndOther() {
  const clock = { offset: 0 };
  const options = { url: freshUrl(), durability: "process", clockOffset: () => clock.offset };
  const [one, other] = [await openForTest(options), await openForTest(options)];
  await one.task.assign(task("a"));
  const builder = one.as("builder");
  await builder.task.claim({ lease: 60 });
  return { one, builder, other, clock };
}

describe.skipIf(!hasDatabase())("on PostgreSQL", () => {
  test("assigning and reporting take one round trip, and a claim two", async () => {
    const { one, builder } = await holderAndOther();
    const query = vi.spyOn(pg.Client.prototype, "query");
    onTestFinished(() => query.mockRestore());
    const trips = { assign: [], claim: [], claimNext: [], report: [] };
    const count = async (name, call) => {
      query.mockClear();
      await call();
      trips[name].push(query.mock.calls.length);
    };
    for (let round = 0; round < 6; round++) {
      for (const id of [`b${round}`, `c${round}`]) await count("assign", () => one.task.assign(task(id)));
      await count("claim", () => builder.task.claim());
      await count("claimNext", () => builder.task.update(done(`b${round}`, { claim_next: true })));
      await count("report", () => builder.task.update(done(`c${round}`)));
    }
    // The least, as a claim looks for notices to send once a second.
    expect(Object.values(trips).map((counts) => Math.min(...counts))).toEqual([1, 2, 2, 1]);
  });

  describe("what a process remembers never decides", () => {
    test("a report on a task that was cancelled elsewhere", async () => {
      const { builder, other } = await holderAndOther();
      await other.task.cancel({ task_id: "a" });
      await expect(builder.task.update(done("a"))).rejects.toThrow(/cancelled/);
    });

    test("a refusal of a task that was reopened elsewhere", async () => {
      const { builder, other } = await holderAndOther();
      await builder.task.update({ task_id: "a", status: "failed" });
      await other.task.retry({ task_id: "a" });
      expect((await builder.task.claim({ task_id: "a" })).attempt).toBe(2);
    });

    test("a completion, when a dependant was added elsewhere", async () => {
      const { builder, other } = await holderAndOther();
      await other.task.assign(task("b", { dependencies: ["a"] }));
      await builder.task.update(done("a"));
      expect((await other.task.show({ task_id: "b" })).task.state).toBe("ready");
    });

    test("a claim by name, after a pause elsewhere", async () => {
      const { one, builder, other } = await holderAndOther();
      await one.task.assign(task("b"));
      await other.pause();
      await expect(builder.task.claim({ task_id: "b" })).rejects.toThrow(/paused/);
    });

    test("an assignment, when its id was used or changed elsewhere", async () => {
      const { one, other } = await holderAndOther();
      await other.task.assign(task("b", { title: "other" }));
      await expect(one.task.assign(task("b"))).rejects.toThrow(/already exists/);
      await one.task.assign(task("c"));
      await other.task.edit({ task_id: "c", title: "edited" });
      await expect(one.task.assign(task("c"))).rejects.toThrow(/already exists/);
    });

    test("the time of a report, which is the server's", async () => {
      const { builder, clock } = await holderAndOther();
      clock.offset = 30_000;
      await sleep(50);
      const before = (await builder.task.show({ task_id: "a" })).task.lease_expires_at;
      await sleep(50);
      const after = (await builder.task.renew({ task_id: "a", attempt: 1 })).task.lease_expires_at;
      expect(Date.parse(after) - Date.parse(before)).toBeGreaterThanOrEqual(30_095);
    });
  });

  test("a pick merges its ranges, reads what they lead to, and passes over others' reservations for a while", async () => {
    const [queue, jobs] = [new KeySpace("queue"), new KeySpace("job")];
    const url = freshUrl();
    const [{ store: one }, { store: other }] = [await newStore(at(url)), await newStore(at(url))];
    const rows = [queue.key("x", "1", "a"), queue.key("y", "2", "b"), queue.key("x", "3", "c")];
    await commit(one, [
      ...rows.map((key) => put(key)),
      put(jobs.key("a"), '"job"'),
      put(jobs.key("c"), `"${"x".repeat(5000)}"`),
    ]);
    const request = {
      ranges: [queue.range("x"), queue.range("y")],
      count: 3,
      kept: [],
      reserve: false,
      prefixes: [jobs.prefix],
    };
    const pick = async (store, options) => (await store.pick({ ...request, ...options })).chosen.map(({ key }) => key);

    const { chosen, keys, entries } = await one.pick(request);
    expect([chosen.map(({ key }) => key), keys]).toEqual([rows, [jobs.key("a"), jobs.key("b")]]);
    expect(entries.map((entry) => entry?.value)).toEqual(['"job"', undefined]);
    expect(await pick(one, { kept: [chosen[1]] })).toEqual([rows[0], rows[2]]);

    const reserveFirstThenAsk = async () => {
      await pick(one, { count: 1, reserve: true });
      const seen = await pick(other, { reserve: true });
      await pick(other, { count: 0, reserve: true });
      return seen;
    };
    await expect.poll(reserveFirstThenAsk, { timeout: 20_000 }).toEqual(rows.slice(1));
    await expect.poll(() => pick(other, { reserve: true }), { timeout: 20_000 }).toEqual(rows);
  });
});
