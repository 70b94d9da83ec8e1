// A config may have come with a clone, so a person sees what it runs before it does.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { shellWords } from "../../text/shell-words.js";
import { safeName, stateFolder } from "../worker/git/state-folder.js";

export type ProgramRow = [setting: string, commandLine: string];

/** All that the settings would start or tell a host, each with its setting's name. */
export function programsOf({ workers = {}, land = {}, notify = [] }: Settings): ProgramRow[] {
  const all: [string, readonly string[] | undefined][] = [];
  for (const [role, { host, args = [], command, prepare, instructions }] of Object.entries(workers)) {
    all.push([`workers.${role}`, host ? [host, ...args] : command], [`workers.${role}.prepare`, prepare]);
    all.push([`workers.${role}.instructions`, instructions === undefined ? undefined : [instructions]]);
  }
  all.push(["land.prepare", land.prepare], ["land.check", land.check]);
  for (const [at, { command }] of notify.entries()) all.push([`notify[${at}]`, command]);
  return all.flatMap(([setting, argv]): ProgramRow[] => (argv ? [[setting, shellWords(argv)]] : []));
}

/** Kept among the user's own files, where a repository cannot supply it. */
export class Approval {
  private readonly file: string;
  private readonly digest: string;

  constructor(configFile: string, programs: ProgramRow[], env: NodeJS.ProcessEnv) {
    this.file = join(stateFolder(env, "approved"), safeName("config", configFile));
    this.digest = createHash("sha256")
      .update(JSON.stringify([configFile, programs]))
      .digest("hex");
  }

  get standing(): "given" | "outdated" | "none" {
    if (!existsSync(this.file)) return "none";
    return readFileSync(this.file, "utf8") === this.digest ? "given" : "outdated";
  }

  give(): void {
    writeFileSync(this.file, this.digest);
  }
}
