import { commandLine, storeFlags } from "../briefing/command-lines.js";
import { locationOf } from "../config/find-store.js";
import { asMemorySyncError } from "../errors.js";
import type { Call } from "../memory/calls/call.js";
import { UnfinishedMigrationError } from "../storage/follow-pointer.js";
import { describeLocation } from "../storage/location.js";
import { MovedStoreError } from "../storage/storage-errors.js";
import { shellWord } from "../text/shell-words.js";
import { checkGit } from "./check-git.js";
import { checkLoad } from "./check-load.js";
import { checkMail } from "./check-mail.js";
import { checkOpenClaw } from "./check-openclaw.js";
import { checkReadable } from "./check-readable.js";
import { checkRecords } from "./check-records.js";
import { checkCopies, checkFolder, checkIntegrity, checkPlace, checkWriter } from "./check-store.js";
import { checkTasks } from "./check-tasks.js";
import type { Checkup } from "./finding.js";
import { type CheckContext, type Finding, restoreCommand } from "./finding.js";

/** Reads everything and changes nothing. A store that cannot be read is a finding, not a failure. */
export async function examine(call: Call): Promise<Checkup> {
  const { store, found } = call.engine;
  const named = describeLocation(locationOf(found.settings));
  const context: CheckContext = { call, command: (...words) => commandLine(words, { store: storeFlags(found) }) };
  const findings: Finding[] = [];
  const run = async (check: (context: CheckContext) => Promise<Finding[]>): Promise<boolean> => {
    try {
      findings.push(...(await check(context)));
      return true;
    } catch (error) {
      if (call.signal?.aborted) throw error;
      // Each check that meets the same damage would say so again.
      if (!findings.some(({ check }) => check === "integrity")) findings.push(failureFinding(error, context));
      return false;
    }
  };

  const opens = await run(async () => store.head().then(() => checkPlace(context, named)));
  if (opens && store.exists) {
    const ofFiles = [checkWriter, checkIntegrity, checkReadable, checkFolder, checkCopies, checkGit];
    for (const check of [...ofFiles, checkRecords, checkTasks, checkMail, checkLoad]) await run(check);
  }
  findings.push(...checkOpenClaw());

  const problems = findings.filter(({ severity }) => severity === "problem");
  return {
    ok: problems.length === 0,
    backend: store.location.backend,
    location: describeLocation(store.location),
    reason: found.reason,
    config_file: found.configFile,
    findings: [...problems, ...findings.filter(({ severity }) => severity === "advice")],
  };
}

function failureFinding(error: unknown, { command }: CheckContext): Finding {
  const { code, message } = asMemorySyncError(error);
  const problem = (check: Finding["check"], fix: string) => ({ severity: "problem" as const, check, message, fix });
  if (error instanceof UnfinishedMigrationError) {
    const { target } = error;
    return problem("store", command("migrate", "--to", describeLocation(target), "--to-backend", target.backend));
  }
  if (error instanceof MovedStoreError) {
    return problem("store", `export MEMORY_SYNC_URL=${shellWord(describeLocation(error.target))}`);
  }
  if (error instanceof SyntaxError) {
    return { ...problem("integrity", restoreCommand), message: "A stored value is not JSON, so the store is damaged." };
  }
  // Otherwise the message says what to put right, which no command of ours can do.
  return code === "corrupt" ? problem("integrity", restoreCommand) : problem("store", command("doctor"));
}
