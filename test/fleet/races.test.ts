import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { taskKey } from "../../src/fleet/tasks/entries/task-entries.js";
import { backends } from "../support/backends.js";
import { assignment } from "../support/records.js";

const assign = (on, fields) => on.call("task.assign", assignment(fields));
const complete = (on, task_id) => on.call("task.update", { task_id, status: "completed" }, { agent: "builder" });
const stateOf = async (on, task_id) => (await on.call("task.show", { task_id })).task.state;

/** Runs `rival` after the connection has decided on its next commit, and before that commit is sent. */
function beforeNextCommit({ engine: { store } }, rival) {
  store.commit = async (commit) => {
    delete store.commit;
    await rival();
    return store.commit(commit);
  };
}

describe.each(backends)("two processes at the same moment on $name", ({ fresh }) => {
  async function twoConnections(options = {}) {
    const store = { ...fresh(), durability: "process", ...options };
    const both = await Promise.all([1, 2].map(() => connect(store, { cwd: process.cwd(), env: {} })));
    onTestFinished(() => Promise.all(both.map((connection) => connection.close())));
    await assign(both[0], { task_id: "first" });
    return both;
  }

  test("a dependant that lands after the completer looked for dependants becomes ready", async () => {
    const [worker, lead] = await twoConnections();
    await assign(lead, { task_id: "earlier", dependencies: ["first"] });
    beforeNextCommit(worker, () => assign(lead, { task_id: "late", dependencies: ["first"] }));
    await complete(worker, "first");
    expect([await stateOf(lead, "earlier"), await stateOf(lead, "late")]).toEqual(["ready", "ready"]);
  });

  test("a dependant whose dependency completes after the assigner read it becomes ready", async () => {
    const [worker, lead] = await twoConnections();
    beforeNextCommit(lead, () => complete(worker, "first"));
    expect((await assign(lead, { task_id: "late", dependencies: ["first"] })).task.state).toBe("ready");
  });

  test("two dependencies that complete together both count", async () => {
    const [one, other] = await twoConnections();
    await assign(one, { task_id: "second" });
    await assign(one, { task_id: "both", dependencies: ["first", "second"] });
    beforeNextCommit(one, () => complete(other, "second"));
    await complete(one, "first");
    expect(await stateOf(one, "both")).toBe("ready");
  });

  test("the two halves of a cycle cannot both land", async () => {
    const [one, other] = await twoConnections();
    await assign(one, { task_id: "b", dependencies: ["c"] });
    await assign(one, { task_id: "d", dependencies: ["a"] });
    beforeNextCommit(one, () => assign(other, { task_id: "c", dependencies: ["d"] }));
    await expect(assign(one, { task_id: "a", dependencies: ["b"] })).rejects.toThrow(/cycle/);
  });

  test("a report that a takeover overtakes is refused", async () => {
    const [slow, other] = await twoConnections();
    const { attempt } = await slow.call("task.claim", { lease: 0.001 }, { agent: "builder" });
    beforeNextCommit(slow, () => other.call("task.claim", { wait: 30 }, { agent: "builder" }));
    const report = slow.call("task.update", { task_id: "first", status: "completed", attempt }, { agent: "builder" });
    await expect(report).rejects.toThrow(/superseded/);
  });

  test("cleanup does not remove a task that has just gained a dependant", async () => {
    const [cleaner, lead] = await twoConnections();
    await complete(lead, "first");
    beforeNextCommit(cleaner, () => assign(lead, { task_id: "late", dependencies: ["first"] }));
    expect((await cleaner.call("cleanup", { older_than: 0 })).tasks_removed).toBe(0);
  });

  test("a task that swaps its dependency while the old one completes keeps waiting", async () => {
    const [worker, lead] = await twoConnections();
    await assign(lead, { task_id: "next", dependencies: ["first"] });
    const { store } = worker.engine;
    store.scan = async (range) => {
      delete store.scan;
      const dependants = await store.scan(range);
      await lead.call("task.edit", { task_id: "next", dependencies: ["other"] });
      return dependants;
    };
    await complete(worker, "first");
    expect(await stateOf(lead, "next")).toBe("waiting");
  });

  test("a role that another process took away takes no more mail or tasks", async () => {
    const [one, other] = await twoConnections();
    const calls = [
      () => one.call("mail.send", { recipient: "painter", subject: "s", body: "b" }),
      () => assign(one, { task_id: crypto.randomUUID(), assigned_to: "painter" }),
    ];
    for (const call of calls) {
      await other.call("agent.register", { id: "p1", roles: ["painter"] });
      await call();
      await other.call("agent.register", { id: "p1", roles: [] });
      await expect(call()).rejects.toThrow(/not a known agent/);
    }
  });

  test("changes from the start of the log are listed though it is being trimmed", async () => {
    const [reader, writer] = await twoConnections({ history: 1 });
    const { store } = reader.engine;
    store.head = async () => {
      delete store.head;
      const head = await store.head();
      while ((await writer.engine.store.head()).floor === head.floor) await writer.call("increment", { key: "n" });
      return head;
    };
    expect((await reader.call("changes", {})).changes.at(-1).key).toBe("n");
  });

  test("a claim that lost a race and then meets due tasks does not wait for itself", async () => {
    let offset = 0;
    const [one, other] = await twoConnections({ clockOffset: () => offset });
    const edit = (fields) => other.call("task.edit", { task_id: "first", ...fields });
    // The claim conflicts on the task, and so does the commit that makes it ready again.
    beforeNextCommit(one, async () => {
      await edit({ not_before: new Date(Date.now() + 60_000).toISOString() });
      offset = 120_000;
      const { commit } = Object.getPrototypeOf(one.engine.store);
      let commits = 0;
      one.engine.store.commit = async (sent) => {
        if (++commits === 2) await other.call("task.note", { task_id: "first", message: "n" });
        return commit.call(one.engine.store, sent);
      };
    });
    expect((await one.call("task.claim", {}, { agent: "builder" })).task.task_id).toBe("first");
  });

  test("claims that wake together share their scans", async () => {
    const [fleet] = await twoConnections();
    const tasks = Array.from({ length: 100 }, () => ({ title: "t" }));
    const claims = tasks.map(() => fleet.call("task.claim", { wait: 60 }, { agent: "research" }));
    await fleet.call("task.list", {});
    const scan = vi.spyOn(fleet.engine.store, "scan");
    await fleet.call("task.assign", { assigned_to: "research", description: "", tasks });
    await Promise.all(claims);
    expect(scan.mock.calls.length).toBeLessThan(tasks.length);
  });

  test("changes of one kind are found without a query for each other change", async () => {
    const [fleet] = await twoConnections();
    await fleet.call("transact", { writes: Array.from({ length: 100 }, (_, n) => ({ key: `k${n}`, value: n })) });
    await assign(fleet, { task_id: "last" });
    const read = vi.spyOn(fleet.engine.store, "read");
    const { changes } = await fleet.call("changes", { after: 1, kind: "task", limit: 1 });
    expect([changes[0].key, read.mock.calls.length < 10]).toEqual(["last", true]);
  });

  test("a queue entry whose task was removed by hand does not hold up the tasks behind it", async () => {
    const [fleet] = await twoConnections();
    await assign(fleet, { task_id: "second" });
    await fleet.engine.store.commit({ agent: "", checks: [], writes: [{ key: taskKey("first"), value: null }] });
    const claim = () => fleet.call("task.claim", {}, { agent: "builder", signal: AbortSignal.timeout(10_000) });
    expect((await claim()).task.task_id).toBe("second");
    await expect(claim()).rejects.toThrow(/nothing for builder/);
  });
});
