import { describe, expect, onTestFinished, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { codeOf, doors, openFleet } from "../support/doors.js";
import { serve, sqliteStore } from "../support/server.js";

const send = (from, recipient, message_id, fields) =>
  from.mail.send({ recipient, message_id, subject: `About ${message_id}`, body: `Body of ${message_id}`, ...fields });

async function everyPage(agent, limit) {
  const pages = [await agent.mail.threads({ limit })];
  while (pages.at(-1).cursor) pages.push(await agent.mail.threads({ limit, cursor: pages.at(-1).cursor }));
  return pages;
}

describe.each(doors)("threads on $name", (door) => {
  test("a thread has its first subject, true counts and highest priority, and is on one page only", async () => {
    const { memory, builder, research } = await openFleet(door);
    expect(await memory.mail.threads()).toEqual({ threads: [], cursor: null });
    await send(research, "builder", "long");
    await send(research, "builder", "alone");
    await send(builder, "research", "alarm", { reply_to: "long", priority: "critical" });
    const replies = Array.from({ length: 120 }, (_, at) => `r${at}`);
    await Promise.all(replies.map((id) => send(builder, "research", id, { reply_to: "long" })));
    await send(research, "builder", "between", { priority: "high" });
    await send(builder, "research", "last", { reply_to: "r7" });
    await research.mail.ack({ message_ids: [...replies, "alarm", "last"] });
    await builder.mail.ack({ message_id: "alone" });

    const threads = (await everyPage(memory, 1)).flatMap((page) => page.threads);
    expect(threads).toEqual((await memory.mail.threads()).threads);
    expect(threads).toMatchObject([
      {
        thread_id: "long",
        subject: "About long",
        sender: "research",
        messages: 123,
        unacknowledged: 1,
        priority: "critical",
        latest: { message_id: "last", sender: "builder", preview: "Body of last" },
      },
      { thread_id: "between", messages: 1, unacknowledged: 1, priority: "high" },
      { thread_id: "alone", messages: 1, unacknowledged: 0, priority: "normal" },
    ]);
    expect(await codeOf(memory.mail.threads({ cursor: "made-up" }))).toBe("invalid");
  });
});

/** The store itself, and the way in that `builder` has by token. */
async function openWithToken() {
  const store = sqliteStore();
  const memory = await openMemory({ ...store, durability: "process" });
  const { token } = await memory.token.create({ agent_id: "builder", access: "agent" });
  const builder = await openMemory({ url: (await serve(store)).url, token });
  onTestFinished(() => Promise.all([builder.close(), memory.close()]));
  return { builder, research: memory.as("research") };
}

test("below admin, nothing of a message between others is counted or shown", async () => {
  const { builder, research } = await openWithToken();
  await send(research, "auditor", "secret-1", { priority: "critical" });
  await send(research, "builder", "shared", { reply_to: "secret-1" });
  await send(research, "builder", "own");
  await send(research, "auditor", "secret-2", { reply_to: "shared" });
  const pages = await everyPage(builder, 1);
  expect(pages.flatMap((page) => page.threads)).toMatchObject([
    { subject: "About own" },
    { subject: "About shared", messages: 1, unacknowledged: 1, priority: "normal", latest: { message_id: "shared" } },
  ]);
});

test("a page ends early among a flood of others' mail, with a cursor that names none of it", async () => {
  const { builder, research } = await openWithToken();
  await send(research, "builder", "buried");
  const message = { sender: "research", recipient: "auditor", subject: "", body: "" };
  for (let batch = 0; batch < 21; batch++) {
    const flood = Array.from({ length: 1000 }, (_, at) => ({ ...message, message_id: `secret-${batch}-${at}` }));
    await research.transact({
      writes: flood.map((value) => ({ key: value.message_id, value, schema: "coordination_message" })),
    });
  }
  const [first, second] = await everyPage(builder, 50);
  expect(first.threads).toEqual([]);
  expect(Buffer.from(first.cursor, "base64url").toString()).not.toContain("secret");
  expect(second).toMatchObject({ threads: [{ thread_id: "buried" }], cursor: null });
});
