import { expect, test } from "vitest";
import { serve, sqliteStore } from "../../support/server.js";

async function take(stream, count) {
  const events = [];
  while (events.length < count) events.push(await stream.next());
  return events;
}

test("the feed starts now, and resumes from Last-Event-ID with nothing missed or repeated", async () => {
  const { events, owner } = await serve();
  await owner.write({ key: "before", value: 0 });
  const first = await events();
  await owner.write({ key: "a", value: "two\n\nlines" });
  const [ready, change] = await take(first, 2);
  expect([ready.event, change]).toMatchObject([
    "ready",
    { event: "change", data: { key: "a", value: "two\n\nlines" } },
  ]);
  first.response.destroy();

  const keys = Array.from({ length: 450 }, (_, at) => `k${at}`);
  await owner.transact({ writes: keys.map((key) => ({ key, value: 1 })) });
  // A browser that reconnects sends the header to the URL that it first used.
  const second = await events("?after=0", { headers: { "last-event-id": change.id } });
  await owner.write({ key: "live", value: 1 });
  expect((await take(second, 452)).slice(1).map(({ data }) => data.key)).toEqual([...keys, "live"]);
});

test("the feed filters, and keeps other agents' mail out", async () => {
  const { events, owner, token: make } = await serve();
  const token = await make("builder");
  const [byPrefix, mail] = [await events("?prefix=a%2F", { token }), await events("?kind=message", { token })];
  for (const key of ["b", "a/1"]) await owner.write({ key, value: 1 });
  for (const recipient of ["auditor", "builder"])
    await owner.as("research").mail.send({ recipient, subject: "s", body: "b" });
  expect((await take(byPrefix, 2))[1].data.key).toBe("a/1");
  expect((await take(mail, 2))[1].data.value.recipient).toBe("builder");
});

test("a cursor that is trimmed, foreign or malformed is an error and never a gap", async () => {
  const { get, owner } = await serve({ ...sqliteStore(), backend: "file", history: 2 });
  for (let value = 0; value < 8; value++) await owner.write({ key: "k", value });
  const trimmed = await get("/v1/events", { headers: { "last-event-id": "1" } });
  expect(trimmed.json.error.oldest_cursor).toBeGreaterThan(1);
  const replies = await Promise.all(
    ["after=99", "after=x", "kind=keys", "prefx=a"].map((query) => get(`/v1/events?${query}`)),
  );
  expect(replies.map(({ status }) => status)).toEqual([404, 400, 422, 400]);
});

test("a reader that stops reading is dropped, and streams past the limit are turned away", async () => {
  const { events, get, owner, metric } = await serve(sqliteStore(), { limits: { slowReaderMs: 50, streams: 1 } });
  await events();
  expect((await get("/v1/events")).status).toBe(503);
  const dropped = async () => {
    await owner.write({ key: "k", value: "x".repeat(2 ** 21) });
    return metric("dropped_streams_total");
  };
  await expect.poll(dropped, { timeout: 20_000 }).toBe(1);
  await expect.poll(() => metric("open_streams"), { timeout: 20_000 }).toBe(0);
});
