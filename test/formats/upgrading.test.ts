import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { STORE_FILES } from "../../src/storage/location.js";
import { codeOf } from "../support/doors.js";
import { openForTest } from "../support/server.js";
import { restore } from "./saved-stores.js";

const formatIn = {
  file: (bytes) => JSON.parse(bytes).memory_sync.format,
  sqlite: (bytes) => bytes.readUInt32BE(60),
};

describe.each(["file", "sqlite"])("a %s store of format 1", (backend) => {
  const bytesOf = ({ path }) => readFileSync(join(path, STORE_FILES[backend]));

  test("keeps every byte through reads, a check-up and a refused write", async () => {
    const store = await restore(`${backend}-1`);
    const before = bytesOf(store);
    const memory = await openForTest(store);
    await memory.as("research").read({ key: "plan" });
    await memory.task.show({ task_id: "held" });
    await memory.doctor();
    expect(await codeOf(memory.as("research").write({ key: "plan", value: 1, if_revision: 1 }))).toBe("conflict");
    await memory.close();
    expect(bytesOf(store).equals(before)).toBe(true);
  });

  test("becomes format 2 at the first write, and those who have it open carry on", async () => {
    const store = await restore(`${backend}-1`);
    const [writer, reader] = [await openForTest(store), await openForTest(store)];
    const tasks = await reader.task.list();
    await reader.read({ key: "plan" });
    await writer.as("research").write({ key: "plan", value: 5 });
    for (const memory of [writer, reader]) {
      expect((await memory.read({ key: "plan" })).value).toBe(5);
      expect(await memory.task.list()).toEqual(tasks);
    }
    await Promise.all([writer.close(), reader.close()]);
    expect(formatIn[backend](bytesOf(store))).toBe(2);
  });
});
