import { formatTime } from "../../../time/iso.js";
import type { Host } from "../host.js";
import { dispatchSettings, storeSettings } from "../settings.js";
import { Ledger, nameOfStore } from "./ledger.js";
import { WakeLimits } from "./wake-limits.js";

/** From the ledger, so it is what the gateway last knew, whether or not it is running. */
export async function readStatus(host: Host) {
  const store = await storeSettings(host);
  const settings = dispatchSettings(host);
  const ledger = await Ledger.open(host, store);
  await ledger.close();
  const { runs, chain, holds } = ledger.state;
  return {
    store: nameOfStore(store),
    settings,
    last_hour: new WakeLimits(ledger.state, settings).usedThisHour,
    chain,
    runs: runs.map(({ agent, claims: [claim], sessionKey, started }) => {
      return { agent, ...claim, session_key: sessionKey, started_at: formatTime(started) };
    }),
    holds,
  };
}

export function describeStatus(status: Awaited<ReturnType<typeof readStatus>>): string {
  const { store, settings, last_hour, chain, runs, holds } = status;
  return [
    `Store      ${store}`,
    `Dispatch   ${settings.enabled ? `on${settings.nudge ? "" : ", without nudges"}` : "off"}`,
    `Last hour  ${last_hour} of ${settings.maxPerHour} runs and nudges`,
    `Chain      ${chain} of ${settings.maxChain}`,
    `Running    ${runs.length} of ${settings.maxConcurrent}`,
    ...runs.map(
      (run) => `  ${run.agent} on ${JSON.stringify(run.task_id)} since ${run.started_at} in ${run.session_key}`,
    ),
    ...holds,
  ].join("\n");
}
