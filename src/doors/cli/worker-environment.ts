import { findStore } from "../../config/find-store.js";
import type { Invocation } from "./invocation.js";

/** With these, `memory-sync` and the library reach this same store from any folder. */
export async function workerEnvironment(invocation: Invocation): Promise<NodeJS.ProcessEnv> {
  const { settings, configFile } = await findStore(invocation.findOptions, invocation.terminal);
  return {
    ...invocation.terminal.env,
    MEMORY_SYNC_PATH: settings.path,
    MEMORY_SYNC_URL: settings.url,
    MEMORY_SYNC_CONFIG: configFile ?? undefined,
    MEMORY_SYNC_TOKEN: invocation.openOptions.token,
  };
}
