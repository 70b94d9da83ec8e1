import { existsSync, lstatSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { MemorySyncError } from "../errors.js";
import type { LocalLocation, Location } from "../storage/backend.js";
import { realPathOf } from "../storage/local/store-folder.js";
import { STORE_FILES } from "../storage/location.js";
import {
  type ConfigFile,
  DEFAULT_FOLDER,
  homeFolder,
  readConfig,
  readConfigIfOurs,
  resolvePath,
} from "./config-file.js";
import { inMainCheckout } from "./git-checkout.js";
import { checkSettings, type Settings } from "./settings.js";

export interface FindOptions extends Settings {
  /** A config file to use in place of looking for one. */
  config?: string | undefined;
}

export interface Surroundings {
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
}

export interface FoundStore {
  /** Has exactly one of `path` (absolute) and `url`. */
  settings: Settings;
  configFile: string | null;
  /** Why this store, for `doctor`. */
  reason: string;
}

type Place = Pick<Settings, "path" | "url">;

/** Options first, then the environment, then the nearest config or store folder, then the user's OpenClaw config. */
export async function findStore(options: FindOptions, { cwd, env }: Surroundings): Promise<FoundStore> {
  const { config: namedConfig, ...rest } = options;
  const given = await checkSettings(withoutUndefined(rest), "An option");
  const fromOptions = placeOf(given, cwd, "Both a path and a URL were given");
  const variables = { path: env.MEMORY_SYNC_PATH || undefined, url: env.MEMORY_SYNC_URL || undefined };
  const named =
    fromOptions ??
    (namedConfig ? undefined : placeOf(variables, cwd, "Both MEMORY_SYNC_PATH and MEMORY_SYNC_URL are set"));

  const configName = namedConfig ?? (env.MEMORY_SYNC_CONFIG || undefined);
  const nearest: Nearest = configName
    ? { config: await readConfig(resolvePath(cwd, configName)) }
    : await lookAround(cwd);
  const configured = nearest.config && placeOf(nearest.config.settings, cwd, `${nearest.config.file} has path and url`);
  const place = named ?? configured ?? { path: nearest.folder ?? join(inMainCheckout(cwd), DEFAULT_FOLDER) };

  // A config that was merely found says nothing about some other store.
  const samePlace = configured !== undefined && isSamePlace(configured, place);
  const config = samePlace || configName ? nearest.config : undefined;
  const { path: _path, url: _url, backend, ...shared } = config?.settings ?? {};
  const settings = { ...shared, ...(samePlace && backend && { backend }), ...given, ...place };

  let reason = "no option, variable, config or store folder was found, so it is the default";
  if (fromOptions) reason = `it was named by the ${place.url ? "url" : "path"} option`;
  else if (named) reason = `it was named by MEMORY_SYNC_${place.url ? "URL" : "PATH"}`;
  else if (config) reason = `it was named by ${config.file}`;
  else if (nearest.folder) reason = `it is the nearest ${DEFAULT_FOLDER} folder`;
  return { settings, configFile: config?.file ?? null, reason };
}

const withoutUndefined = (options: object) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

function placeOf({ path, url }: Place, cwd: string, both: string): Place | undefined {
  if (path !== undefined && url !== undefined) throw new MemorySyncError("usage", `${both}. Keep one of them.`);
  if (url !== undefined) return { url };
  return path === undefined ? undefined : { path: resolvePath(cwd, path) };
}

function isSamePlace(one: Place, other: Place): boolean {
  if (one.path === undefined || other.path === undefined) return one.url === other.url;
  return one.path === other.path || realPathOf(one.path) === realPathOf(other.path);
}

/** Anyone can put things in a sticky folder such as /tmp, so for root, who owns it, its owner says nothing. */
function isPlanted(path: string, owner: number): boolean {
  return existsSync(path) && lstatSync(path).uid !== owner && (statSync(dirname(path)).mode & 0o1002) === 0o1002;
}

interface Nearest {
  config?: ConfigFile | undefined;
  folder?: string;
}

/** A git worktree looks from the main checkout first, so that all of a project's agents meet in one store. */
async function lookAround(cwd: string): Promise<Nearest> {
  let main = inMainCheckout(cwd);
  while (!existsSync(main)) main = dirname(main);
  const nearest = (await lookUpward(main)) ?? (main === cwd ? undefined : await lookUpward(cwd));
  return nearest ?? { config: await readConfigIfOurs(join(homeFolder(), ".openclaw", "config.json")) };
}

async function lookUpward(cwd: string): Promise<Nearest | undefined> {
  const owner = statSync(cwd).uid;
  // Stopping at another owner's folder keeps a file planted in /tmp from redirecting everyone's writes.
  for (let at = cwd; statSync(at).uid === owner; at = dirname(at)) {
    const [file, folder] = [join(at, "config.json"), join(at, DEFAULT_FOLDER)];
    if (at !== cwd && (isPlanted(file, owner) || isPlanted(folder, owner))) break;
    const config = await readConfigIfOurs(file);
    if (config) return { config };
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { folder };
    if (at === dirname(at)) break;
  }
  return undefined;
}

export const isServerUrl = (url: string | undefined): url is string => url !== undefined && /^https?:\/\//i.test(url);

/** The backends that have a store in this folder, file first. */
export function storesIn(path: string): LocalLocation["backend"][] {
  return (["file", "sqlite"] as const).filter((backend) => existsSync(join(path, STORE_FILES[backend])));
}

/** With no backend named, it is the one that is there. */
export function locationOf({ path, url, backend }: Settings): Location {
  if (url === undefined && path !== undefined && backend !== "postgres") {
    return { backend: backend ?? storesIn(path)[0] ?? "file", path };
  }
  if (url === undefined || !/^postgres(ql)?:\/\//.test(url)) {
    const message = "A store's URL starts with postgres:// (a database) or http:// or https:// (a server).";
    throw new MemorySyncError("usage", url === undefined ? `The postgres backend needs a URL. ${message}` : message);
  }
  if (backend !== undefined && backend !== "postgres") {
    throw new MemorySyncError("usage", `The ${backend} backend takes a path, not a URL. Leave out the backend.`);
  }
  return { backend: "postgres", url };
}
