import { storeFlags, URL_VARIABLE } from "../../briefing/command-lines.js";
import { findStore } from "../../config/find-store.js";
import type { CommandContext } from "./command-context.js";

export function storeOf({ openOptions, terminal }: CommandContext) {
  const { token: _token, onNotice: _onNotice, clockOffset: _clockOffset, ...where } = openOptions;
  return findStore(where, terminal);
}

/** For commands that reach this run's store, as its agent, from any folder. */
export async function commandSetting(context: CommandContext) {
  const { agent = "", program, flags, terminal } = context;
  const store = storeFlags(await storeOf(context));
  if (store.includes(URL_VARIABLE) && flags.url !== undefined && flags.url !== terminal.env.MEMORY_SYNC_URL) {
    context.notice("The URL may hold a secret, so it is not printed. Set MEMORY_SYNC_URL to it.");
  }
  if (flags.token !== undefined) context.notice("The token is not printed. Set MEMORY_SYNC_TOKEN to it.");
  return { agent, program, store };
}
