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
export function openDatabase(path: string, { readOnly = false, isOnlyALock = false } = {}): Database {
  // A file that is only locked has no WAL, so any version will do for it.
  if (isOnlyALock && hasQuietBuiltIn()) return new (builtIn().DatabaseSync)(path, { readOnly });
  binding ??= chooseBinding();
  return new binding.DatabaseSync(path, { readOnly });
}

const builtIn = () => process.getBuiltinModule("node:sqlite") as Binding;

/** Earlier versions warn on stderr. */
function hasQuietBuiltIn(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 25 || (major === 25 && minor >= 9) || (major === 24 && minor >= 16);
}

/** The built-in one wherever it will do: two copies of SQLite in one process do not see each other's locks. */
function chooseBinding(): Binding {
  if (!hasQuietBuiltIn()) return loadPackage("Use Node 24.16 or later");
  // A system's own Node may be linked to the system's SQLite, so Node's version does not tell.
  const db = new (builtIn().DatabaseSync)(":memory:", { readOnly: false });
  const { version } = db.prepare("SELECT sqlite_version() AS version").get() as { version: string };
  db.close();
  const [major = 0, minor = 0, patch = 0] = version.split(".").map(Number);
  if (major * 1e6 + minor * 1e3 + patch >= 3_051_003) return builtIn();
  return loadPackage(
    `This Node has SQLite ${version}, which can corrupt a WAL under several writers. Use one with 3.51.3 or later`,
  );
}

const PACKAGE = "@photostructure/sqlite";

function loadPackage(advice: string): Binding {
  try {
    return loadPrebuilt() ?? process.getBuiltinModule("node:module").createRequire(import.meta.filename)(PACKAGE);
  } catch (cause) {
    const reason = messageOf(cause).split("\n")[0];
    const message = `SQLite could not be loaded (${reason}). ${advice}, or install memory-sync again with its optional dependency ${PACKAGE}.`;
    throw new MemorySyncError("unavailable", message, {}, { cause });
  }
}

/** The package's own loader takes ten times as long as its addon, which a one-shot command would feel. */
function loadPrebuilt(): Binding | undefined {
  const { existsSync } = process.getBuiltinModule("node:fs");
  const { dirname } = process.getBuiltinModule("node:path");
  const path = `node_modules/${PACKAGE}/prebuilds/${process.platform}-${process.arch}/@photostructure+sqlite.glibc.node`;
  if (existsSync("/etc/alpine-release")) return undefined;
  let folder = import.meta.dirname;
  while (!existsSync(`${folder}/${path}`) && folder !== dirname(folder)) folder = dirname(folder);
  const addon = { exports: {} };
  try {
    if (existsSync(`${folder}/${path}`)) process.dlopen(addon, `${folder}/${path}`);
  } catch {
    // The package's loader says why.
  }
  return "DatabaseSync" in addon.exports ? (addon.exports as Binding) : undefined;
}
