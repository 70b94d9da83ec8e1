// Adds our entries to a host's file, or takes them out. A receipt holds the file from before and after, so one that
// nobody has touched since is restored to the byte.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MemorySyncError, messageOf } from "../../errors.js";
import { editableFile } from "../../text/editable-file.js";
import { safeName, stateFolder, statePath } from "../worker/git/state-folder.js";
import type { HostFile } from "./host-file.js";

interface Receipt {
  before: string | null;
  after: string;
  hadFolder: boolean;
}

/** Null is no file. */
export interface FileChange {
  path: string;
  from: string | null;
  to: string | null;
  apply(): void;
}

export interface Place {
  project: string;
  env: NodeJS.ProcessEnv;
}

/** Changes nothing yet, so that one bad file stops them all. */
export function planChange(file: HostFile, wanted: "added" | "removed", { project, env }: Place): FileChange {
  const path = join(project, file.path);
  const receiptPath = statePath(env, "connect", `${safeName(file.path, path)}.json`);
  const receipt: Receipt | undefined = existsSync(receiptPath)
    ? JSON.parse(readFileSync(receiptPath, "utf8"))
    : undefined;
  const hadFolder = receipt?.hadFolder ?? existsSync(dirname(path));
  const { text: from, write } = editableFile(path);
  let [before, to]: (string | null)[] = [null, null];
  try {
    before = withoutOurs(file, from, receipt);
    to = wanted === "added" ? file.add(before ?? file.empty) : before;
  } catch (error) {
    throw new MemorySyncError("invalid", `${path} cannot be edited, so nothing was changed. ${messageOf(error)}`);
  }
  const keepReceipt = (after: string) => {
    stateFolder(env, "connect");
    writeFileSync(receiptPath, JSON.stringify({ before, after, hadFolder }), { mode: 0o600 });
  };
  return {
    ...{ path: file.path, from, to },
    apply() {
      if (wanted === "added") keepReceipt(to as string);
      if (to === null) rmSync(path, { force: true });
      else if (to !== from) write(to);
      if (wanted === "added") return;
      const folder = dirname(path);
      if (!hadFolder && existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
      rmSync(receiptPath, { force: true });
    },
  };
}

function withoutOurs(file: HostFile, text: string | null, receipt: Receipt | undefined): string | null {
  if (text === null) return null;
  if (text === receipt?.after) return receipt.before;
  const rest = file.remove(text, receipt && (receipt.before ?? file.empty));
  const isEmptied = rest !== text && rest.replace(/\s/g, "") === file.empty.trim();
  return isEmptied && typeof receipt?.before !== "string" ? null : rest;
}
