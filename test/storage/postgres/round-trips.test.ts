import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { KeySpace } from "../../../src/storage/key-space.js";
import { openForTest } from "../../support/server.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";
import { commit, newStore, put } from "../conformance/store-under-test.js";
import { at } from "./own-cluster.js";

const task = (task_id, fields) => ({ task_id, assigned_to: "builder", title: "t", description: "", ...fields });
const done = (task_id, fields) => ({ task_id, attempt: 1, status: "completed", ...fields });

describe.skipIf(!hasDatabase())("on PostgreSQL", () => {
  test("assigning and reporting take one round trip, and a claim two", async () => {
    const one = await openForTest({ url: freshUrl(), durability: "process" });
    const builder = one.as("builder");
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
