import type { setTimeout } from "node:timers/promises";

/** Node's own, loaded by the first call, which most commands never make. */
export const sleep: typeof setTimeout = (...args) =>
  process.getBuiltinModule("node:timers/promises").setTimeout(...args);
