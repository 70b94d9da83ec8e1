// Settings that are well formed, and still could not do what was meant.
import { delimiter, isAbsolute } from "node:path";
import which from "which";
import type { Argv } from "../../config/fleet-settings.js";
import { rolesByAgent, type Settings } from "../../config/settings.js";
import { MemorySyncError } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import { didYouMean } from "../../schemas/issues.js";
import { nearest } from "../../schemas/nearest.js";

/** Refuses a program that is not on the PATH. One that a worktree may hold, or `prepare` may install, is left until then. */
export async function checkPrograms({ workers = {}, land = {} }: Settings, { PATH = "" }: NodeJS.ProcessEnv) {
  const dependsOnFolder = PATH.split(delimiter).some((folder) => !isAbsolute(folder));
  async function check(setting: string, argv: Argv | undefined, isPrepared = false): Promise<void> {
    const program = argv?.[0];
    if (program === undefined || /^\S*[/\\]/.test(program)) return;
    const isLine = /\s/.test(program);
    if ((!isLine && (isPrepared || dependsOnFolder)) || (await which(program, { path: PATH, nothrow: true }))) return;
    const advice = isLine ? ` No shell reads it, so give each word apart: ${JSON.stringify(program.split(/\s+/))}` : "";
    throw new MemorySyncError("usage", `${setting}: there is no ${JSON.stringify(program)} on the PATH.${advice}`);
  }
  for (const [role, { command, prepare }] of Object.entries(workers)) {
    await check(`workers.${role}.command`, command, (prepare ?? land.prepare) !== undefined);
    await check(`workers.${role}.prepare`, prepare);
  }
  await check("land.prepare", land.prepare);
  await check("land.check", land.check, land.prepare !== undefined);
}

/** A misspelt role in `reviewBy` would let its work land unreviewed. Any other name may be an agent that joins later. */
export async function checkReviewBy(settings: Settings, connection: Connection): Promise<void> {
  const { agents } = await connection.call("agent.list", {});
  const known = new Set([...agents.flatMap(({ id, roles }) => [id, ...roles]), ...[...rolesByAgent(settings)].flat(2)]);
  for (const name of Object.entries(settings.reviewBy ?? {}).flat(2)) {
    const meant = known.has(name) ? undefined : nearest(name, Object.keys(settings.workers ?? {}));
    if (meant === undefined) continue;
    const problem = `reviewBy names ${JSON.stringify(name)}, which is no known agent or role.`;
    throw new MemorySyncError("usage", `${problem}${didYouMean(meant)} If not, add it to agents.`);
  }
}
