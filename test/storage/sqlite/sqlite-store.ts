import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Connection } from "../../../src/storage/sqlite/connection.js";
import { driver } from "../../../src/storage/sqlite/driver.js";
import { scratchFolder } from "../../support/scratch.js";

export const fileIn = (folder) => join(folder, "shared_memory.sqlite");

export async function openAt(path, { create = true, ...settings } = {}) {
  const store = await driver.open(
    { backend: "sqlite", path },
    { durability: "process", notify() {}, ...settings },
    create,
  );
  onTestFinished(() => store?.close());
  return store;
}

/** Runs `work` on a plain connection, as another program would. The database's name in it is `file`. */
export function withSql(file, work) {
  const db = new Connection(file);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

export const digestOf = (file) => createHash("sha256").update(readFileSync(file)).digest("hex");
/** The marker's content is left out, as whoever opens the store takes its lock. */
export const digestsIn = (folder) =>
  readdirSync(folder).map((name) => [name, name.endsWith("-marker") || digestOf(join(folder, name))]);

export const ORIGINAL_FIXTURE = "test/fixtures/original/sqlite-store";

export function copyOfOriginalStore(folder = scratchFolder()) {
  cpSync(join(ORIGINAL_FIXTURE, "shared_memory"), folder, { recursive: true });
  return folder;
}

/** Without the small files whose names start with a dot. */
export const databaseFilesIn = (folder) => readdirSync(folder).filter((name) => name[0] !== ".");
