import { describe, expect, test } from "vitest";
import { backends } from "../../support/backends.js";
import { complete, doors, noticesIn, openFleet } from "../../support/doors.js";
import { agentProcess, CLEAN_EXIT } from "../../support/processes.js";
import { openForTest } from "../../support/server.js";

describe.each(doors)("the operator's mail on $name", (door) => {
  test("a reply by mail to a question is told that the task is still blocked", async () => {
    const { memory, builder, coordinator, assign } = await openFleet(door);
    await assign("t");
    await builder.task.update({ task_id: "t", status: "blocked", message: "Which colour?" });
    const reply_to = (await coordinator.mail.inbox()).messages[0].message_id;
    const reply = () => coordinator.mail.send({ recipient: "builder", subject: "Re", body: "Green", reply_to });
    expect((await reply()).warnings).toEqual([expect.stringContaining('Task "t" is still blocked')]);
    await memory.task.answer({ task_id: "t", message: "Green" });
    expect((await reply()).warnings).toEqual([]);
  });

  test("each cause is told once, even when acknowledged, and a notice whose cause has ended goes by itself", async () => {
    const { memory, builder, assign, pass } = await openFleet(door);
    await assign("dead");
    await builder.task.claim();
    await assign("late", { deadline: new Date(Date.now() + 60_000).toISOString() });
    await builder.task.update({ task_id: (await assign("broken")).task_id, status: "failed" });
    for (const id of ["s1", "s2"]) await assign(id, { dependencies: ["broken"] });
    pass(3600);
    expect(await noticesIn(memory)).toEqual(["failure broken", "lapse dead", "overdue late", "stuck s1"]);

    await complete(builder, "dead");
    await memory.task.retry({ task_id: "broken" });
    expect(await noticesIn(memory)).toEqual(["overdue late"]);
    expect((await memory.mail.ack({ all: true })).count).toBe(1);
    await builder.task.claim({ task_id: "late", lease: 1e6 });
    pass(3600);
    expect(await noticesIn(memory)).toEqual([]);
  });

  test("operator is always a recipient, and human means it until an agent has that name", async () => {
    const { memory, builder, assign } = await openFleet(door);
    const send = async (recipient) => (await builder.mail.send({ recipient, subject: "s", body: "" })).recipients;
    expect([await send("operator"), await send("human")]).toEqual([["operator"], ["operator"]]);
    expect((await assign("t", { assigned_to: "human" })).assigned_to).toBe("operator");
    expect(await noticesIn(memory)).toEqual(["", "", "approval t"]);
    await memory.agent.register({ id: "human" });
    expect(await send("human")).toEqual(["human"]);
  });

  test("a long thread comes in pages, the newest first, and misses none", async () => {
    const { memory, builder } = await openFleet(door);
    for (let n = 0; n < 7; n++) {
      await builder.mail.send({
        message_id: `${n}`,
        recipient: "auditor",
        subject: "",
        body: "",
        reply_to: n ? "0" : null,
      });
    }
    const idsOf = ({ messages }) => messages.map(({ message_id }) => message_id).join("");
    const pages = [];
    for (let page = {}; page.cursor !== null; pages.push(idsOf(page))) {
      page = await memory.mail.thread({ message_id: "2", limit: 3, cursor: page.cursor });
    }
    expect(pages).toEqual(["456", "123", "0"]);
    for (const message_id of "0123456") {
      expect(idsOf(await memory.mail.thread({ message_id, limit: 3, around: true }))).toContain(message_id);
    }
  });
});

test.each(backends)(
  "on $name, processes that meet a killed holder's lapse together tell of it once",
  async ({ fresh }) => {
    const store = { ...fresh(), durability: "process" };
    const memory = await openForTest(store);
    await memory.as("coordinator").task.assign({ task_id: "t", assigned_to: "builder", title: "t", description: "" });
    const body = `await memory.as("builder").task.claim({ lease: 0.001 }); process.kill(process.pid, "SIGKILL");`;
    await agentProcess(store, body).ended;
    const lookers = Array.from({ length: 4 }, () => agentProcess(store, "await memory.tick();").ended);
    expect(await Promise.all(lookers)).toEqual(Array(4).fill(CLEAN_EXIT));
    expect(await noticesIn(memory)).toEqual(["lapse t"]);
  },
);
