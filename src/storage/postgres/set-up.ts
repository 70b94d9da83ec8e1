import { MemorySyncError } from "../../errors.js";
import { newerFormat } from "../storage-errors.js";
import type { Database, Query } from "./database.js";
import { FORMAT, functionName, versionedFunctions } from "./format.js";
import { type Origin, originIn } from "./restore-guard.js";
import { commitFunction } from "./sql/commit-function.js";
import { filterIndexFunctions } from "./sql/filter-indexes.js";
import { headFunctions } from "./sql/head-functions.js";
import { readFunctions } from "./sql/read-functions.js";
import { reserveFunctions } from "./sql/reserve-functions.js";
import { fastCompression, tables } from "./sql/tables.js";
import { upkeepFunctions } from "./sql/upkeep-functions.js";

const OLDEST_SERVER = 14;

const functions =
  headFunctions + filterIndexFunctions + upkeepFunctions + readFunctions + commitFunction + reserveFunctions;

/** Undefined if there is no store. It creates or upgrades one if asked to. */
export async function setUp(database: Database, create: boolean, clockOffset: number): Promise<Origin | undefined> {
  if (!(await survey(database, database.query.bind(database))).hasStore) {
    if (!create) return undefined;
    await createStore(database, clockOffset);
  }
  const origin = await checkStore(database);
  if (create) await upgrade(database);
  return origin;
}

/** Comes before the first write. Until then an older store is read as it is, and older processes go on using it. */
export async function upgrade(database: Database): Promise<void> {
  if (database.format === FORMAT) return;
  const { query, end } = await database.begin("write");
  try {
    const [[format]] = (await query("SELECT format FROM locked_head(true)")) as [[number]];
    if (format > FORMAT) throw newerFormat(`The store at ${database.address.shown}`, format, FORMAT);
    if (format < FORMAT) {
      const renames = versionedFunctions.map(
        (name) => `ALTER FUNCTION ${functionName(name, format)} RENAME TO ${functionName(name)};`,
      );
      await query(`${renames.join("")} ${functions} UPDATE store_head SET format = ${FORMAT};
        LOCK entries IN SHARE MODE; SELECT index_if_large(); COMMIT`);
    }
    database.format = FORMAT;
  } finally {
    await end();
  }
}

async function checkStore(database: Database): Promise<Origin> {
  const { schema, quotedSchema, shown } = database.address;
  const [row] = await database.query<[number, ...Origin]>(
    `SELECT format, ${originIn(quotedSchema)} FROM ${quotedSchema}.store_head`,
  );
  const place = `The store at ${shown}`;
  if (!row) throw new MemorySyncError("corrupt", `${place} has lost its head row. Restore it from a backup.`);
  if (row[0] > FORMAT) throw newerFormat(place, row[0], FORMAT);
  database.format = row[0];
  const [home] = await database.call<[string | null]>("home_schema");
  if (home?.[0] !== schema) {
    const message = `${place} was created in a schema of another name, and its functions still use that one. Rename the schema back. To give a store a new name, migrate it.`;
    throw new MemorySyncError("unavailable", message);
  }
  return [row[1], row[2]];
}

async function survey({ address }: Database, query: Query) {
  const rows = await query(
    `SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding'),
      EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
      EXISTS (SELECT FROM pg_class WHERE relname = 'store_head' AND relkind = 'r'
        AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1))`,
    [address.schema],
  );
  const [version, encoding, hasSchema, hasStore] = rows[0] as [number, string, boolean, boolean];
  if (version < OLDEST_SERVER) {
    const message = `The server at ${address.shown} is PostgreSQL ${version}. Use version ${OLDEST_SERVER} or later.`;
    throw new MemorySyncError("unavailable", message);
  }
  if (encoding !== "UTF8") {
    const message = `The database at ${address.shown} is encoded as ${encoding}, which cannot hold every key. Use one created with ENCODING 'UTF8'.`;
    throw new MemorySyncError("unavailable", message);
  }
  return { hasSchema, hasStore };
}

async function createStore(database: Database, clockOffset: number): Promise<void> {
  const { schema, quotedSchema } = database.address;
  const { query, end } = await database.begin("write");
  try {
    await query("SELECT pg_advisory_xact_lock(hashtext('memory-sync set-up'), hashtext($1))", [schema]);
    const { hasSchema, hasStore } = await survey(database, query);
    if (hasStore) return;
    // IF NOT EXISTS would ask for a right on the database that the owner of a ready-made schema need not have.
    if (!hasSchema) await query(`CREATE SCHEMA ${quotedSchema}`);
    await query(tables + functions);
    await query(fastCompression);
    const values = [FORMAT, clockOffset];
    await query("INSERT INTO store_head (format, id, created) VALUES ($1, gen_random_uuid(), clock($2))", values);
    await query("COMMIT");
  } finally {
    await end();
  }
}
