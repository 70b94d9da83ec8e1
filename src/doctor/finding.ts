import { existsSync } from "node:fs";
import type { Call } from "../memory/calls/call.js";
import { Place } from "../memory/transfer/results.js";
import * as out from "../schemas/output.js";
import { shellWord } from "../text/shell-words.js";

export const Finding = out.object({
  severity: out.literal("problem", "advice"),
  check: out.literal("store", "integrity", "setup", "records", "tasks", "mail", "load", "openclaw"),
  message: out.string,
  /** A shell command. Words in capitals are for the reader to replace. */
  fix: out.string,
});
export type Finding = out.Type<typeof Finding>;

export const Checkup = out.extend(Place, {
  /** False if any finding is a problem. */
  ok: out.boolean,
  /** Why this store, and not another. */
  reason: out.string,
  config_file: out.nullable(out.string),
  findings: out.array(Finding),
});
export type Checkup = out.Type<typeof Checkup>;

/** What each check is given. */
export interface CheckContext {
  call: Call;
  /** A memory-sync command line that reaches this store from any folder. */
  command(...words: string[]): string;
}

/** Of one kind. More would bury the other kinds. */
export const MOST_LISTED = 20;

export const restoreCommand = "memory-sync import BACKUP_FILE --path NEW_FOLDER --backend sqlite";

export const editCommand = (file: string): string => `\${EDITOR:-vi} ${shellWord(file)}`;

/** For a fix to name: `wanted`, or the first like it that is not taken. */
export function freeFolder(wanted: string): string {
  let folder = wanted;
  for (let number = 2; existsSync(folder); number++) folder = `${wanted}_${number}`;
  return folder;
}
