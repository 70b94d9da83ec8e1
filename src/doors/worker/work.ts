import { setMaxListeners } from "node:events";
import { hasCode } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import { GRACE_MS } from "./command.js";
import { type Claim, HeldTask } from "./held-task.js";
import { runTask } from "./run-task.js";
import { StoreLink } from "./store-link.js";
import type { WorkOptions } from "./work-options.js";

/** Short enough for any proxy to leave the request open. */
const LONGEST_WAIT = 25;
/** How long a stopping worker goes on trying to reach the store. */
const LAST_TRY_MS = GRACE_MS + 3000;

/** Claims tasks and runs the command on each, until told to stop. Resolves to the number of claims. */
export async function work(connection: Connection, options: WorkOptions): Promise<number> {
  const { signal: stop, concurrency, once, lease, wait = Number.POSITIVE_INFINITY } = options;
  const link = new StoreLink(connection, options.agent, options.onNotice);
  const [claiming, giveUp] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stop, giveUp.signal);
  const onStop = () => {
    claiming.abort();
    setTimeout(() => giveUp.abort(), LAST_TRY_MS).unref();
  };
  stop.addEventListener("abort", onStop);
  if (stop.aborted) return 0;

  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];
  const fail = (error: unknown) => {
    failures.push(error);
    claiming.abort();
  };
  let claims = 0;
  let idleSince = performance.now();
  let onFreed = () => {};
  const idleLeft = () => Math.max(0, wait - (performance.now() - idleSince) / 1000);

  /** Undefined when there is nothing to claim, or the worker is stopping. */
  async function nextClaim(seconds: number): Promise<Claim | undefined> {
    const requestId = crypto.randomUUID();
    try {
      const claim = await link.call("task.claim", { lease, wait: seconds }, { signal: claiming.signal, requestId });
      if (!claiming.signal.aborted) return claim;
      await handBack(claim);
    } catch (error) {
      if (hasCode(error, "not_found")) return undefined;
      if (!claiming.signal.aborted) throw error;
      // A server may have granted the claim just as the request was dropped. The same id gets that answer.
      const again = connection.call("task.claim", { lease }, { agent: link.agent, signal: giveUp.signal, requestId });
      await again.then(handBack, () => {});
    }
    return undefined;
  }

  async function handBack(claim: Claim): Promise<void> {
    const held = new HeldTask(link, claim, giveUp.signal);
    await held.call("task.release", { ...held.names, reason: "The worker was stopped." });
  }

  function start(claim: Claim): void {
    const run = runTask(new HeldTask(link, claim, giveUp.signal), options)
      .catch(fail)
      .then(() => {
        running.delete(run);
        idleSince = performance.now();
        onFreed();
      });
    running.add(run);
    claims++;
  }

  try {
    while (!claiming.signal.aborted && !(once && claims === concurrency)) {
      if (running.size >= concurrency) {
        await new Promise<void>((resolve) => (onFreed = resolve));
        continue;
      }
      const isRoundOver = once && claims > 0;
      const wasBusy = running.size > 0;
      // A running task may make more work ready, so the worker is not idle yet.
      const patience = wasBusy ? Math.max(wait, 0.25) : idleLeft();
      const claim = await nextClaim(isRoundOver ? 0 : Math.min(patience, LONGEST_WAIT));
      if (claim) start(claim);
      else if (isRoundOver || (!wasBusy && idleLeft() === 0)) break;
    }
  } catch (error) {
    fail(error);
  }
  await Promise.all(running);
  stop.removeEventListener("abort", onStop);
  if (failures.length > 0) throw failures[0];
  return claims;
}
