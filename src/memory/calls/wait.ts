import type { Call } from "./call.js";

/** Probes after each change of the store until something is found. Undefined once `seconds` have passed. */
export function waitFor<T>(call: Call, seconds: number, probe: () => Promise<T | undefined>): Promise<T | undefined> {
  const { engine, signal, waiting } = call;
  const options = { timeoutMs: seconds * 1000, signal };
  if (!waiting) return engine.store.wakeUps.waitFor(probe, options);
  const confirmedProbe = async () => {
    const found = await (waiting.limit?.(probe) ?? probe());
    if (found === undefined) await waiting.confirmAccess();
    return found;
  };
  return engine.store.wakeUps.waitFor(confirmedProbe, options).then((found) => {
    if (found === undefined) waiting.onTimeout();
    return found;
  });
}
