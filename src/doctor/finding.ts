import { existsSync } from "node:fs";
import type { Call } from "../memory/calls/call.js";
import { shellWord } from "../text/shell-words.js";

export interface Finding {
  /** A problem fails the check-up; advice does not. */
  severity: "problem" | "advice";
  check: "store" | "integrity" | "setup" | "records" | "tasks" | "load" | "openclaw";
  message: string;
  /** A shell command. Words in capitals are for the reader to replace. */
  fix: string;
}

/** What each check is given. */
export interface Patient {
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
