import { findStore } from "../../config/find-store.js";
import type { Invocation } from "./invocation.js";

/** With these, `memory-sync` and the library reach this same store from any folder. */
export async function workerEnvironment({ openOptions, terminal }: Invocation): Promise<NodeJS.ProcessEnv> {
  const { token, onNotice: _onNotice, clockOffset: _clockOffset, ...where } = openOptions;
  const { settings, configFile } = await findStore(where, terminal);
  return {
    ...terminal.env,
    MEMORY_SYNC_PATH: settings.path,
    MEMORY_SYNC_URL: settings.url,
    MEMORY_SYNC_CONFIG: configFile ?? undefined,
    MEMORY_SYNC_TOKEN: token,
  };
}
