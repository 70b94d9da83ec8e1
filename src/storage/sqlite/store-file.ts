import { dirname } from "node:path";
import { unsafeFileSystem } from "../local/file-system.js";
import { damagedStore, isUnwritable } from "../local/local-errors.js";
import { Connection } from "./connection.js";
import { createTables, type Layout, layoutOf, shutOutOriginal } from "./format.js";
import { setDurability } from "./settings.js";
import { leaveWal, usesWal } from "./shared-mount.js";

// Never open the database with `node:fs`: closing any descriptor of it drops all of this process's locks on it.
const fs = process.getBuiltinModule("node:fs");

export const sizeOfFile = (path: string): number | undefined => fs.statSync(path, { throwIfNoEntry: false })?.size;

export interface OpenFile {
  db: Connection;
  layout: Layout;
  /** "frozen" takes no locks, so what it reads holds only while `isCurrent`. */
  access: "write" | "read" | "frozen";
  /** For a frozen one: false once the file has changed. */
  isCurrent(): boolean;
}

function open(file: string, access: OpenFile["access"]): OpenFile {
  const opened = contentMark(file);
  const db = new Connection(access === "frozen" ? frozenUri(file) : file, { readOnly: access !== "write" });
  try {
    const layout = db.transaction("BEGIN", () => layoutOf(db, file));
    return { db, layout, access, isCurrent: () => contentMark(file) === opened };
  } catch (error) {
    db.close();
    throw error;
  }
}

function contentMark(file: string): string {
  const stats = [file, `${file}-wal`].map((path) => fs.statSync(path, { throwIfNoEntry: false }));
  return stats.map((stat) => (stat?.size ? `${stat.ino} ${stat.size} ${stat.mtimeMs}` : "")).join();
}

function frozenUri(file: string): string {
  const { href } = process.getBuiltinModule("node:url").pathToFileURL(file);
  return `${href}?${hasJournal(file) ? "readonly_shm" : "immutable"}=1`;
}

const hasJournal = (file: string) =>
  Boolean((sizeOfFile(`${file}-wal`) && !hasBareWal(file)) || sizeOfFile(`${file}-journal`));

/**
 * A writer was killed between a new WAL's header and its first page. With `readonly_shm`, SQLite takes such a WAL for
 * one that has just been restarted, and tries again without end.
 */
export const hasBareWal = (file: string): boolean => sizeOfFile(`${file}-wal`) === WAL_HEADER_BYTES;
const WAL_HEADER_BYTES = 32;

/** It stands beside a new store until that has its tables, and tells an empty new file from a truncated one. */
const creationMark = (file: string) => `${file}-creating`;

// SQLite takes a file of one byte for an empty one.
const isEmpty = (size: number | undefined) => size === 0 || size === 1;

export function hasStore(file: string): boolean {
  const size = sizeOfFile(file);
  if (!isEmpty(size)) return size !== undefined;
  if (fs.existsSync(creationMark(file))) return false;
  if (isEmpty(sizeOfFile(file))) throw damagedStore(file, "the file is empty");
  return true;
}

/** Undefined when there is no store. Changes nothing in the file, and works where nothing can be written. */
export function openForReading(file: string): OpenFile | undefined {
  if (!hasStore(file)) return undefined;
  const opened = openAnyway(file);
  if (opened.layout !== "blank") return opened;
  opened.db.close();
  return undefined;
}

function openAnyway(file: string): OpenFile {
  const unsafe = unsafeFileSystem(dirname(file));
  try {
    // SQLite turns to `readonly_shm` by itself when it cannot write the index.
    if (hasBareWal(file) && fs.existsSync(`${file}-shm`)) fs.accessSync(`${file}-shm`, fs.constants.W_OK);
    if (!unsafe || !usesWal(file, unsafe)) return openChecked(file);
  } catch (error) {
    // Even a reader needs to make two files beside a database in WAL mode.
    if (!isUnwritable(error)) throw error;
  }
  return open(file, "frozen");
}

/** Closing a connection that can write moves the WAL into the file, which only our own format may undergo. */
function openChecked(file: string): OpenFile {
  const reader = sizeOfFile(`${file}-wal`) ? open(file, "read") : undefined;
  if (reader?.layout === "original") return reader;
  try {
    return open(file, "write");
  } finally {
    reader?.db.close();
  }
}

/** Creates the store, in a folder that exists, if it is missing. A store of the original is still the original's when this returns. */
export function openForWriting(file: string, now: number): OpenFile {
  if (!hasStore(file)) createEmptyFile(file);
  const unsafe = unsafeFileSystem(dirname(file));
  if (unsafe) leaveWal(file, unsafe);
  const opened = open(file, "write");
  const { db } = opened;
  try {
    setDurability(db, "disk");
    if (opened.layout === "blank") {
      // Only now: a store that left WAL mode stays out of it, for the machine that sees it through a mount.
      if (!unsafe) db.exec("PRAGMA file.journal_mode = WAL");
      opened.layout = db.transaction("BEGIN IMMEDIATE", () => createIfBlank(db, file, now));
    }
    fs.rmSync(creationMark(file), { force: true });
    return opened;
  } catch (error) {
    db.close();
    throw error;
  }
}

function createEmptyFile(file: string): void {
  fs.writeFileSync(creationMark(file), "");
  const db = new Connection(file);
  try {
    // SQLite drops the WAL of a removed store, but not its index, which a running process may still hold.
    db.exec("BEGIN IMMEDIATE");
    if (isEmpty(sizeOfFile(file))) fs.rmSync(`${file}-shm`, { force: true });
  } finally {
    db.close();
  }
}

function createIfBlank(db: Connection, file: string, now: number): Layout {
  const layout = layoutOf(db, file);
  if (layout !== "blank") return layout;
  createTables(db, now);
  shutOutOriginal(db);
  return "current";
}
