import { describe, expect, test } from "vitest";
import { codeOf, complete, doors, failure, openFleet } from "../../support/doors.js";

describe.each(doors)("subtasks on $name", (door) => {
  const child = (task_id, fields) => ({
    task_id,
    parent: "p",
    assigned_to: "research",
    title: task_id,
    description: "",
    ...fields,
  });

  test("a parent that is completed early waits, and is claimed again with its subtasks' results", async () => {
    const { memory, builder, research, assign, stateOf } = await openFleet(door);
    await assign("p");
    await builder.task.claim();
    await builder.task.assign({ tasks: [child("a"), child("b")] });
    const early = await complete(builder, "p", { message: "Split in two" });
    expect([early.task.state, early.warnings[0]]).toEqual(["waiting", expect.stringContaining("2 open subtasks")]);
    await complete(research, "a", { message: "Pine" });
    expect(await stateOf("p")).toBe("waiting");
    await research.task.update({ task_id: "b", status: "failed", message: "No oak" });
    expect((await memory.cleanup({ older_than: 0 })).tasks_removed).toBe(0);
    const { task, context } = await builder.task.claim();
    expect(task).toMatchObject({ task_id: "p", attempts_used: 0, open_subtasks: 0 });
    expect(context.subtasks.map(({ state, message }) => `${state} ${message}`)).toEqual([
      "completed Pine",
      "failed No oak",
    ]);
    expect(context.handover).toMatchObject([{ kind: "waiting", message: "Split in two" }]);
    expect((await memory.task.list({ parent: "p", state: "failed" })).tasks).toMatchObject([{ task_id: "b" }]);
  });

  test("the last subtask's claim_next gets the parent, with that subtask's result", async () => {
    const { coordinator, builder } = await openFleet(door);
    const { tasks } = await coordinator.task.assign({
      tasks: [child("a", { assigned_to: "builder" }), child("p", { assigned_to: "builder", parent: undefined })],
    });
    expect(tasks.map(({ state }) => state)).toEqual(["ready", "waiting"]);
    const { next_claim } = await complete(builder, "a", { message: "Done", claim_next: true });
    expect(next_claim.context.subtasks).toMatchObject([{ task_id: "a", state: "completed", message: "Done" }]);
  });

  test("cancelling a parent cancels its open subtasks at every depth, and fences their holders", async () => {
    const { memory, coordinator, research, assign } = await openFleet(door);
    await assign("p");
    await coordinator.task.assign({ tasks: [child("done"), child("a"), child("a1", { parent: "a" })] });
    await complete(research, "done");
    const { attempt } = await research.task.claim();
    expect((await coordinator.task.cancel({ task_id: "p" })).task.open_subtasks).toBe(0);
    expect((await memory.stats()).tasks).toMatchObject({ cancelled: 3, completed: 1, ready: 0, waiting: 0 });
    expect(await codeOf(complete(research, "a1", { attempt }))).toBe("conflict");
  });

  test("a cycle of parents, or through a dependency, is refused by name and changes nothing", async () => {
    const { memory, coordinator, assign } = await openFleet(door);
    await assign("p");
    await coordinator.task.assign({ tasks: [child("a"), child("a1", { parent: "a" })] });
    await assign("after", { dependencies: ["p"] });
    const { revision } = await memory.stats();
    const refused = {
      parent: [
        () => assign("self", { parent: "self" }),
        () => assign("orphan", { parent: "nobody" }),
        () => coordinator.task.assign({ tasks: [child("x", { parent: "y" }), child("y", { parent: "x" })] }),
        () => memory.task.edit({ task_id: "p", parent: "a1" }),
        () => assign("both", { parent: "p", dependencies: ["after"] }),
      ],
      dependencies: [
        () => memory.task.edit({ task_id: "p", dependencies: ["after"] }),
        () => memory.task.edit({ task_id: "a1", dependencies: ["after"] }),
      ],
    };
    for (const [path, calls] of Object.entries(refused)) {
      for (const call of calls) {
        const { code, issues } = await failure(call());
        expect([code, issues[0].path], `${call}`).toEqual(["invalid", path]);
      }
    }
    expect((await memory.stats()).revision).toBe(revision);
  });

  test("a subtask that is moved to another parent frees the first", async () => {
    const { memory, coordinator, assign, stateOf } = await openFleet(door);
    for (const id of ["p", "q"]) await assign(id);
    await coordinator.task.assign(child("a"));
    await memory.task.edit({ task_id: "a", parent: "q" });
    expect([await stateOf("p"), await stateOf("q")]).toEqual(["ready", "waiting"]);
  });
});
