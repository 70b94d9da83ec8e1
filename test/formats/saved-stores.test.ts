import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { FORMAT_VERSION as exportFormat } from "../../src/memory/transfer/export-format.js";
import { FORMAT as fileFormat } from "../../src/storage/file/document.js";
import { FORMAT as postgresFormat } from "../../src/storage/postgres/format.js";
import { FORMAT as sqliteFormat } from "../../src/storage/sqlite/format.js";
import { codeOf } from "../support/doors.js";
import { openForTest, serve } from "../support/server.js";
import { hasDatabase } from "../support/test-database.js";
import { expectationOf, restore, savedFolder } from "./saved-stores.js";
import { viewStore } from "./view-store.mjs";

const formats = readdirSync(savedFolder);

afterEach(() => vi.unstubAllEnvs());

test("every format that this version writes has a fixture (scripts/save-format-fixtures.mjs saves one)", () => {
  const written = [
    `file-${fileFormat}`,
    `sqlite-${sqliteFormat}`,
    `postgres-${postgresFormat}`,
    `export-${exportFormat}`,
  ];
  expect(formats).toEqual(expect.arrayContaining(written));
});

test.each(formats)("the fixture of %s names no folder of the machine that made it", (format) => {
  for (const name of readdirSync(join(savedFolder, format))) {
    expect(readFileSync(join(savedFolder, format, name), "latin1")).not.toMatch(
      /\/(tmp|home|Users|var)\/|127\.0\.0\.1/,
    );
  }
});

describe.each(formats.filter((format) => hasDatabase() || !format.startsWith("postgres")))(
  "a store saved as %s",
  (format) => {
    const { view, token } = expectationOf(format);

    test("opens whole, in another time zone", async () => {
      vi.stubEnv("TZ", "Asia/Kathmandu");
      const memory = await openForTest(await restore(format));
      // A later version may show more fields, but no more or fewer rows.
      expect(await viewStore(memory)).toMatchObject(view);
      expect(Object.values(view.stats.tasks)).not.toContain(0);
      expect((await memory.read({ key: "big" })).value).toBe(2n ** 64n + 1n);
      expect((await memory.search({ query: "birch sags", match: "all" })).results).toHaveLength(1);
    });

    if (!format.endsWith("-1"))
      test("carries on with delays, subtasks, stages, pauses and corrections", async () => {
        const store = await restore(format);
        const memory = await openForTest(store);
        const joiner = memory.as("joiner");
        const { available_at } = (await memory.task.show({ task_id: "delayed" })).task;
        await expect(joiner.task.claim()).rejects.toMatchObject({ details: { available_at } });
        await expect(memory.as("idler").task.claim()).rejects.toMatchObject({ details: { reason: "paused" } });
        const { next_claim } = await joiner.task.update({ task_id: "child", status: "completed", claim_next: true });
        expect(next_claim).toMatchObject({
          task: { task_id: "parent", stages: ["foreman", "operator"], usage: { tokens: 1200 } },
          context: { subtasks: [{ task_id: "child" }], handover: [{ message: "Use dowels" }] },
        });
        expect((await memory.as("landing").task.claim()).task.branch.name).toBe("fleet/a");
        const again = await joiner.finding.share({
          topic: "Screws",
          summary: "Brass holds",
          confidence: 1,
          sources: [],
        });
        expect(again.warnings).toEqual([expect.stringContaining("It stays retired")]);
        const later = await openForTest({ ...store, clockOffset: () => store.clockOffset() + 7_200_000 });
        expect((await later.as("joiner").task.claim({ task_id: "delayed" })).attempt).toBe(1);
      });

    test("carries on: a held task completes and frees its dependant, and leases, mail and schemas still act", async () => {
      const store = await restore(format);
      const memory = await openForTest(store);
      const [builder, auditor] = ["builder-2", "審査 🔍"].map(memory.as);
      const stateOf = async (task_id) => (await memory.task.show({ task_id })).task.state;

      expect(await stateOf("waiting")).toBe("waiting");
      await builder.task.update({ task_id: "held", attempt: 1, status: "completed" });
      expect(await stateOf("waiting")).toBe("ready");
      expect((await builder.task.claim()).task.task_id).toBe("waiting");
      expect((await builder.task.claim({ task_id: "lapsed" })).attempt).toBe(2);
      expect((await auditor.task.claim()).task.task_id).toBe("in review");
      // An index entry that was left behind would list its task in the place of its old state.
      const states = (await memory.task.list({ assigned_by: "coordinator" })).tasks.map(({ state }) => state).join(" ");
      expect(states).toBe("in_progress in_progress blocked in_review ready failed completed completed cancelled");

      await builder.mail.ack({ message_id: "thanks" });
      expect((await builder.mail.inbox()).messages).toEqual([]);
      await builder.mail.send({ recipient: "coordinator", subject: "Done", body: "", reply_to: "thanks" });
      expect((await memory.mail.thread({ message_id: "question" })).messages).toHaveLength(4);

      expect(await codeOf(builder.write({ key: "i", schema: "incident", value: { summary: 1 } }))).toBe("invalid");
      const { revision } = view['read {"key":"plan","raw":true}'];
      const written = await builder.write({ key: "plan", value: 5, if_revision: revision });
      expect(written.revision).toBeGreaterThan(view.stats.revision);

      const later = await openForTest({ ...store, clockOffset: () => store.clockOffset() + 3_600_000 });
      expect(await codeOf(later.read({ key: "for an hour" }))).toBe("not_found");
    });

    test("still takes its token, and nobody without one", async () => {
      const { post } = await serve(await restore(format));
      expect((await post("write", { key: "k", value: 1 }, { token })).status).toBe(200);
      expect((await post("read", { key: "k" }, { token })).json.agent_id).toBe("builder-2");
      expect((await post("read", { key: "k" })).status).toBe(401);
    });
  },
);
