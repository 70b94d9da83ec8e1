import type { Driver, PostgresLocation } from "../backend.js";
import { parseAddress } from "./address.js";
import { Database } from "./database.js";
import { clockOffsetOf, PostgresBackend } from "./postgres-backend.js";
import { setUp } from "./set-up.js";

const KEEP_MS = 5000;

/** Connections that found no store, by URL. A process that waits for the store to appear reuses them. */
const kept = new Map<string, { database: Database; timer: NodeJS.Timeout }>();

export const driver: Driver<PostgresLocation> = {
  async open({ url }, options, create) {
    const database = takeKept(url) ?? new Database(parseAddress(url));
    try {
      const origin = await setUp(database, create, clockOffsetOf(options));
      if (origin) return new PostgresBackend(database, options, origin);
    } catch (error) {
      await database.close();
      throw error;
    }
    void takeKept(url)?.close();
    kept.set(url, { database, timer: setTimeout(() => takeKept(url)?.close(), KEEP_MS).unref() });
    return undefined;
  },
};

function takeKept(url: string): Database | undefined {
  const found = kept.get(url);
  kept.delete(url);
  clearTimeout(found?.timer);
  return found?.database;
}
