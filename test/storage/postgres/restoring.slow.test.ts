import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { cuttingProxy } from "../../support/cutting-proxy.js";
import { freePort, postgresPrograms, startServer, unprivileged, withSchema } from "../../support/postgres-cluster.mjs";
import { scratchFolder } from "../../support/scratch.js";
import { openForTest } from "../../support/server.js";
import { freshUrl, sql } from "../../support/test-database.js";
import { ownCluster } from "./own-cluster.js";

async function open(url, settings) {
  const notices = [];
  return { ...(await openForTest({ url, ...settings, onNotice: (notice) => notices.push(notice) })), notices };
}

async function writes(memory, value, count) {
  for (let n = 1; n < count; n++) await memory.write({ key: "k", value });
  return (await memory.write({ key: "k", value })).revision;
}

const replaced = [expect.stringMatching(/was replaced by another copy.*were renumbered/)];

describe.skipIf(!postgresPrograms())("under a running process, a PostgreSQL store", () => {
  const cluster = ownCluster();
  const run = (program, ...words) => execFileSync(program, words, { ...unprivileged, cwd: cluster.folder });

  // Each takes a backup, and gives the function that puts it back.
  const mishaps = {
    async "restored from a dump"({ schema }) {
      run("pg_dump", "--schema", schema, "--format", "custom", "--file", schema, cluster.url);
      return () => run("pg_restore", "--clean", "--single-transaction", "--dbname", cluster.url, schema);
    },
    async "truncated and filled from a dump"({ schema }) {
      run("pg_dump", "--schema", schema, "--format", "custom", "--file", schema, cluster.url);
      return async () => {
        const tables = "store_head, entries, changes, tallies, counters, receipts, reservations";
        await sql(withSchema(cluster.url, schema), `TRUNCATE ${tables}`);
        run("pg_restore", "--data-only", "--dbname", cluster.url, schema);
      };
    },
    async "dropped and imported"({ schema, url }) {
      const file = join(scratchFolder(), "backup.jsonl");
      await (await open(url)).export({ file });
      return async () => {
        await sql(cluster.url, `DROP SCHEMA "${schema}" CASCADE`);
        await (await open(url)).import({ file });
      };
    },
    async "failed over to a standby that was behind"({ schema, proxy }) {
      run("pg_basebackup", "-d", cluster.url, "-D", schema, "-c", "fast", "--no-sync");
      return async () => {
        const port = await freePort();
        const flags = ["-D", schema, "-p", `${port}`, "-h", "127.0.0.1", "-k", "", "-N", "300"];
        const end = await startServer(join(cluster.programs, "postgres"), flags, cluster.folder, /ready to accept/);
        onTestFinished(() => end("SIGQUIT"));
        proxy.pointAt({ port });
        await cluster.restart();
      };
    },
  };

  async function withBackup(mishap, settings) {
    const proxy = await cuttingProxy(cluster);
    const url = freshUrl(proxy.url);
    const running = await open(url, settings);
    await running.write({ key: "kept", value: 1 });
    await writes(running, "saved", 1);
    const restore = await mishaps[mishap]({ schema: new URL(url).searchParams.get("schema"), url, proxy });
    return { url, running, restore };
  }

  test.each([
    ...Object.keys(mishaps).map((mishap) => [mishap, "as far as it had got", 3, {}]),
    ["restored from a dump", "less far", 1, {}],
    ["restored from a dump", "until its log has moved on", 80, { history: 4 }],
  ])(
    "that is %s and written %s gives a notice, a conflict and an expired cursor",
    async (mishap, _, count, settings) => {
      const { url, running, restore } = await withBackup(mishap, settings);
      const revision = await writes(running, "lost", 3);
      await restore();
      const other = await open(url, settings);
      await writes(other, "other", count);

      const stale = running.write({ key: "k", value: 1, if_revision: revision });
      await expect(stale).rejects.toMatchObject({ code: "conflict" });
      await expect(running.changes({ after: revision })).rejects.toMatchObject({ code: "not_found" });
      expect((await running.read({ key: "kept" })).revision).toBeGreaterThan(revision);
      expect((await other.history({ key: "k" })).changes[0]).toMatchObject({ value: "other" });
      expect(await writes(other, 2, 1)).toBe((await writes(running, 3, 1)) - 1);
      expect([running.notices, (await running.doctor()).ok]).toEqual([replaced, true]);
    },
  );

  test.each(Object.keys(mishaps))("that is %s, and has lost nothing, goes on as it was", async (mishap) => {
    const { running, restore } = await withBackup(mishap);
    await restore();
    expect((await running.write({ key: "k", value: 1, if_revision: 2 })).revision).toBe(3);
    expect([(await running.changes({ after: 2 })).changes.length, running.notices]).toEqual([1, []]);
  });

  test("is renumbered once more by a process that knew more, and not by one that knew less", async () => {
    const { url, running: first, restore } = await withBackup("restored from a dump");
    const [second, third] = [await open(url), await open(url)];
    const known = [await writes(first, "lost", 1), await writes(third, "lost", 1), await writes(second, "lost", 2)];
    await restore();
    const revisions = [];
    for (const memory of [first, second, third]) revisions.push((await memory.read({ key: "kept" })).revision);
    expect(revisions[0]).toBeGreaterThan(known[0]);
    expect(revisions[1]).toBeGreaterThan(Math.max(known[2], revisions[0]));
    expect([revisions[2], third.notices]).toEqual([revisions[1], replaced]);
  });

  test("expires a cursor that went past changes which its reader never saw", async () => {
    const { url, running, restore } = await withBackup("failed over to a standby that was behind");
    await writes(await open(url), "lost", 3);
    const { cursor } = await running.changes({ prefix: "status/" });
    await restore();
    await writes(await open(url), "other", 4);
    await expect(running.changes({ prefix: "status/", after: cursor })).rejects.toMatchObject({ code: "not_found" });
  });

  test("whose last commits were lost in a crash that the server itself outlived gives a conflict", async () => {
    const url = freshUrl(cluster.url);
    const running = await open(url);
    const revision = await writes(running, "lost", 2);
    // What recovery leaves of a commit that was not synced, and of the connections.
    await sql(
      url,
      `DELETE FROM changes WHERE revision = 2; UPDATE entries SET revision = 1; UPDATE store_head SET revision = 1;
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'memory-sync'`,
    );
    expect(await writes(await open(url), "other", 1)).toBe(revision);
    await expect(running.write({ key: "k", value: 1, if_revision: revision })).rejects.toMatchObject({
      code: "conflict",
    });
  });

  test("tells a process that cannot write, once, and is still read by it", async () => {
    const { url, running, restore } = await withBackup("restored from a dump");
    const reader = await open(`${url}&options=-c%20default_transaction_read_only%3Don`);
    await writes(running, "lost", 1);
    await reader.read({ key: "k" });
    await restore();
    expect((await reader.read({ key: "k" })).value).toBe("saved");
    await cluster.restart();
    expect((await reader.read({ key: "k" })).value).toBe("saved");
    expect(reader.notices).toEqual([expect.stringContaining("This process cannot write there")]);
  });

  test("that is restored again and again fails no call of busy writers", async () => {
    const { url, running } = await withBackup("restored from a dump");
    const flags = ["--clean", "--single-transaction", "--dbname", cluster.url, new URL(url).searchParams.get("schema")];
    let isOver = false;
    const writing = [running, await open(url), await open(url)].map(async (memory) => {
      while (!isOver) await memory.increment({ key: "n" });
    });
    const restoring = async () => {
      // It may lose a deadlock with a writer, and has then changed nothing.
      for (let done = 0; done < 6; ) {
        await promisify(execFile)("pg_restore", flags, { ...unprivileged, cwd: cluster.folder }).then(
          () => done++,
          () => {},
        );
      }
    };
    await Promise.all([...writing, restoring().finally(() => (isOver = true))]);
    expect([running.notices.length > 0, (await running.doctor()).ok]).toEqual([true, true]);
  });

  test("that is made anew can still be imported into, after reads and refused calls", async () => {
    const url = freshUrl(cluster.url);
    const [running, file] = [await open(url), join(scratchFolder(), "backup.jsonl")];
    await writes(running, "saved", 1);
    await running.export({ file });
    await running.task.assign({ task_id: "t", assigned_to: "builder", title: "t", description: "" });
    const revision = await writes(running, "lost", 2);
    await sql(cluster.url, `DROP SCHEMA "${new URL(url).searchParams.get("schema")}" CASCADE`);
    const other = await open(url);
    await other.init();
    await expect(running.task.cancel({ task_id: "t" })).rejects.toMatchObject({ code: "not_found" });
    expect((await running.keys()).keys).toEqual([]);
    await other.import({ file });
    expect((await running.read({ key: "k" })).revision).toBeGreaterThan(revision);
  });
});
