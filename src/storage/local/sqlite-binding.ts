import { MemorySyncError, messageOf } from "../../errors.js";

export type SqlValue = null | number | string | Uint8Array;

/** The part of the `node:sqlite` API that both bindings share and that this program uses. */
export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  /** One binding keeps the file, its locks and any open transaction until every statement is garbage collected. */
  close(): void;
  readonly isTransaction: boolean;
}

/** Rows are objects, or arrays after `setReturnArrays(true)`. The built-in binding binds every number as a REAL. */
export interface Statement {
  run(...values: SqlValue[]): { changes: number; lastInsertRowid: number };
  get<Row>(...values: SqlValue[]): Row | undefined;
  all<Row>(...values: SqlValue[]): Row[];
  setReturnArrays(enabled: boolean): void;
}

interface Binding {
  DatabaseSync: new (path: string, options: { readOnly: boolean }) => Database;
}

let binding: Binding | undefined;

/** Opens (and, unless `readOnly`, creates) a database. It never waits for a lock: see `lock-wait.ts`. */
export function openDatabase(path: string, { readOnly = false } = {}): Database {
  binding ??= hasSafeBuiltIn() ? (process.getBuiltinModule("node:sqlite") as Binding) : loadPackage();
  return new binding.DatabaseSync(path, { readOnly });
}

/**
 * Earlier versions warn on stderr or carry a SQLite that can corrupt a WAL under several writers. From here
 * on the built-in one is a must: two copies of SQLite in one process do not see each other's locks.
 */
function hasSafeBuiltIn(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 25 || (major === 25 && minor >= 9) || (major === 24 && minor >= 16);
}

const PACKAGE = "@photostructure/sqlite";

function loadPackage(): Binding {
  const { existsSync } = process.getBuiltinModule("node:fs");
  const load = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  try {
    // The package's own loader takes ten times as long as its addon, which a one-shot command would feel.
    const addon = `${PACKAGE}/prebuilds/${process.platform}-${process.arch}/@photostructure+sqlite.glibc.node`;
    const paths = existsSync("/etc/alpine-release") ? [] : (load.resolve.paths(PACKAGE) ?? []);
    const prebuilt = paths.map((folder) => `${folder}/${addon}`).find(existsSync);
    return (prebuilt && loadAddon(prebuilt)) || load(PACKAGE);
  } catch (cause) {
    const reason = messageOf(cause).split("\n")[0];
    const message = `SQLite could not be loaded (${reason}). Use Node 24.16 or later, or install memory-sync again with its optional dependency ${PACKAGE}.`;
    throw new MemorySyncError("unavailable", message, {}, { cause });
  }
}

function loadAddon(path: string): Binding | undefined {
  const addon = { exports: {} };
  try {
    process.dlopen(addon, path);
    return addon.exports as Binding;
  } catch {
    return undefined;
  }
}
