import { MemorySyncError } from "../errors.js";
import { limits } from "../limits.js";
import { matchers } from "./validator.js";

let run: ((work: () => unknown, timeout: number) => unknown) | undefined;
let isRunning = false;

/** Only a script's timeout can stop a regular expression that is under way. The script is one fixed call. */
function makeRunner() {
  const { createContext, Script } = process.getBuiltinModule("node:vm");
  const [context, script] = [createContext({}), new Script("work()")];
  return (work: () => unknown, timeout: number) => {
    context.work = work;
    try {
      return script.runInContext(context, { timeout });
    } finally {
      context.work = undefined;
    }
  };
}

/**
 * Runs synchronous work on a user's schema, or throws `too_large` when its time is up, so that no schema or record
 * holds the process. The work is then dropped where it stands, with no `finally`. `size` earns it more time.
 */
export function withinTimeLimit<Result>(subject: string, size: number, work: () => Result): Result {
  if (isRunning) return work();
  const { leastMs, mostMs } = limits.validation;
  const timeout = Math.min(leastMs + Math.floor(size / 1000), mostMs);
  run ??= makeRunner();
  isRunning = true;
  try {
    return run(work, timeout) as Result;
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    if (!isLate && !(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    matchers.clear();
    const cost = isLate ? `over ${Math.floor(timeout / 1000)} s` : "too much memory";
    const message = `${subject} took ${cost}, and was stopped. Send less, or simplify the schema: a pattern with a lookaround or a backreference, or in patternProperties, can be this slow.`;
    throw new MemorySyncError("too_large", message);
  } finally {
    isRunning = false;
  }
}
