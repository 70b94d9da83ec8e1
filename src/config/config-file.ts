import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MemorySyncError } from "../errors.js";
import { parseUserJson } from "../json/parse.js";
import { isObject } from "../json/value.js";
import { decodeText, encodingOf, readBytes } from "../text/decode.js";
import { inMainCheckout } from "./git-checkout.js";
import { checkSettings, rolesByAgent, type Settings } from "./settings.js";

export const DEFAULT_FOLDER = "shared_memory";

export interface ConfigFile {
  file: string;
  /** With an absolute `path`, unless there is a `url`. */
  settings: Settings;
}

/** Outside Windows `homedir` gives HOME too, but takes time to load. */
export const homeFolder = (): string =>
  (process.platform !== "win32" && process.env.HOME) || process.getBuiltinModule("node:os").homedir();

/** A shell expands `~`, but nothing does in a config file or in `--path=~/store`. */
export function resolvePath(from: string, path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homeFolder(), path.slice(1)) : resolve(from, path);
}

const ourKey = /^shared[ _-]?memory$/i;

/** A config file that the user named. */
export async function readConfig(file: string): Promise<ConfigFile> {
  const config = await parseConfig(file, readBytes(file));
  if (config) return config;
  throw new MemorySyncError("invalid", `${file} has no "sharedMemory" object. Add one, or name another config file.`);
}

/** A config.json that may belong to another tool, in which case even broken JSON in it is not our concern. */
export async function readConfigIfOurs(file: string): Promise<ConfigFile | undefined> {
  // Unlike stat, it does not throw in a folder that is closed to this user, as HOME is after sudo -u.
  if (!existsSync(file) || !statSync(file).isFile()) return undefined;
  const bytes = readBytes(file);
  // Without NULs, so that UTF-16 with no byte order mark is noticed and refused, not passed over.
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes).replaceAll("\0", "");
  return /shared[ _-]?memory\W?\s*:/i.test(text) ? parseConfig(file, bytes) : undefined;
}

async function parseConfig(file: string, bytes: Uint8Array): Promise<ConfigFile | undefined> {
  const document = parseConfigJson(file, bytes);
  if (!isObject(document)) return undefined;
  if (document.sharedMemory === undefined) {
    const misspelt = Object.keys(document).find((key) => ourKey.test(key) && isObject(document[key]));
    if (!misspelt) return undefined;
    throw new MemorySyncError("invalid", `${file} has "${misspelt}". Did you mean "sharedMemory"? Rename it.`);
  }
  const settings = { ...(await checkSettings(document.sharedMemory, `sharedMemory in ${file}`)) };
  if (settings.url === undefined || settings.path !== undefined) {
    settings.path = resolvePath(inMainCheckout(dirname(file)), settings.path ?? DEFAULT_FOLDER);
  }
  if (isObject(document.agents)) {
    const others = Object.keys(document.agents).map((agent) => [agent, []] as const);
    settings.agents = Object.fromEntries([...others, ...rolesByAgent(settings)]);
  }
  return { file, settings };
}

function parseConfigJson(file: string, bytes: Uint8Array): unknown {
  try {
    return parseUserJson(decodeText(bytes, file), file);
  } catch (error) {
    if (!(error instanceof MemorySyncError)) throw error;
    // The text at the mistake may be part of a password.
    throw new MemorySyncError(error.code, error.message.replace(/, at ".*"\)/, ")"));
  }
}
