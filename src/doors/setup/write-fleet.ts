import { dirname, join, relative } from "node:path";
import { DEFAULT_FOLDER, homeFolder, readConfigIfOurs, resolvePath } from "../../config/config-file.js";
import { type FindOptions, findStore, type Surroundings, storesIn } from "../../config/find-store.js";
import { HOST_NAMES, workerNames } from "../../config/fleet-settings.js";
import { checkSettings, type Settings } from "../../config/settings.js";
import { MemorySyncError } from "../../errors.js";
import { withValue } from "../../json/edit.js";
import { isObject } from "../../json/value.js";
import { editableFile } from "../../text/editable-file.js";
import { checkCostBudget } from "../worker/hosts/cost-budget.js";
import { findHost, requireHost } from "../worker/hosts/find-host.js";
import { type HostName, hosts } from "../worker/hosts/list.js";
import { type Addition, planFleet } from "./plan-fleet.js";
import { projectCommands } from "./project-commands.js";

/** Adds a fleet to the project's config, and gives what it added and the settings as they now stand. */
export async function writeFleet(where: FindOptions, surroundings: Surroundings, chosen?: readonly HostName[]) {
  const { file, store } = await locate(where, surroundings);
  const { text: current, write } = editableFile(file);
  const config = await readConfigIfOurs(file);
  const settings = config?.settings ?? {};
  const hasWorkers = Object.keys(settings.workers ?? {}).length > 0;
  if (hasWorkers && chosen) {
    throw new MemorySyncError("usage", `${file} has workers already. Edit them there, or remove them to start again.`);
  }
  const found = hasWorkers ? [] : await hostsToUse(chosen, surroundings.env);
  const additions = [
    ...storeAdditions(file, config?.settings, store),
    ...planFleet(settings, found, projectCommands(dirname(file))),
  ];

  let text = current?.trim() ? current : "{}\n";
  if (!isObject(parseOrNothing(text))) {
    throw new MemorySyncError(
      "invalid",
      `${file} is not a JSON object. Correct it, or name another file with --config.`,
    );
  }
  for (const [path, value] of additions) text = withValue(text, ["sharedMemory", ...path], value);
  const written = await checkSettings(JSON.parse(text).sharedMemory, `sharedMemory in ${file}`);
  for (const [role, worker] of Object.entries(written.workers ?? {})) {
    if (worker.host) checkCostBudget(hosts[worker.host], written.budget, [role, ...workerNames(role, worker)]);
  }
  if (additions.length > 0) write(text);
  return { file, added: additions.map(([path]) => path.join(".")), settings: written };
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The config to write, and the store that commands reach from here today. A named config need not exist yet. */
async function locate({ config, ...where }: FindOptions, { cwd, env }: Surroundings) {
  const name = config ?? (env.MEMORY_SYNC_CONFIG || undefined);
  const named = name === undefined ? undefined : resolvePath(cwd, name);
  const isOurs = named !== undefined && (await readConfigIfOurs(named)) !== undefined;
  const { settings: store, configFile } = await findStore(
    { ...where, config: isOurs ? named : undefined },
    { cwd, env: { ...env, MEMORY_SYNC_CONFIG: undefined } },
  );
  // OpenClaw's config belongs to no project.
  const nearest = configFile === join(homeFolder(), ".openclaw", "config.json") ? null : configFile;
  return { file: named ?? nearest ?? join(cwd, "config.json"), store };
}

/** The fleet keeps to the store that is in use, and a new one is SQLite. */
function storeAdditions(file: string, configured: Settings | undefined, { path, url, backend }: Settings): Addition[] {
  if (url !== undefined && url === configured?.url) return [];
  if (path === undefined) {
    // A URL may hold a password, and whether that goes in a file is for the user to say.
    throw new MemorySyncError("usage", `Put the store's URL in ${file} as sharedMemory.url, then run setup again.`);
  }
  if (configured && configured.path !== path) {
    throw new MemorySyncError("usage", `${file} names another store than ${path}. Change it there, or use --config.`);
  }
  const additions: Addition[] = [];
  if (!configured?.backend && storesIn(path).length === 0) additions.push([["backend"], backend ?? "sqlite"]);
  const place = relative(dirname(file), path) || ".";
  if (!configured && place !== DEFAULT_FOLDER) additions.push([["path"], place.startsWith("..") ? path : place]);
  return additions;
}

async function hostsToUse(chosen: readonly HostName[] | undefined, env: NodeJS.ProcessEnv): Promise<HostName[]> {
  if (chosen?.length) {
    for (const name of chosen) await requireHost(name, env);
    return [...chosen];
  }
  const paths = await Promise.all(HOST_NAMES.map((name) => findHost(name, env)));
  const found = HOST_NAMES.filter((_, at) => paths[at]);
  if (found.length > 0) return found;
  const installs = HOST_NAMES.map((name) => `\n  npm install -g ${hosts[name].package}`).join("");
  throw new MemorySyncError("not_found", `No coding host is on the PATH. Install one, and sign in to it:${installs}`);
}
