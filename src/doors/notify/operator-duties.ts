// What `serve` and `up` do for the operator: write the notices that only the clock causes, and deliver its mail.
import { dirname } from "node:path";
import type { NotifyTarget } from "../../config/notify-settings.js";
import { MemorySyncError, messageOf } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import type { Store } from "../../storage/store.js";
import { backOffMs } from "../../time/back-off.js";
import { pause } from "../worker/store-link.js";
import { digestOf } from "./digest.js";
import { type Receiver, receiverOf } from "./receivers.js";
import { markSent, readUnsent } from "./unsent-mail.js";
import { DeliveryError } from "./webhook.js";

const LOOK_MS = 1000;
/** Mail that arrives this soon after a notification shares the next. ntfy.sh allows one request in five seconds. */
const GAP_MS = 5000;
const RETRIES = { firstMs: 2000, longestMs: 300_000 };

export interface DutyOptions {
  /** Default: the store's settings. */
  notify?: readonly NotifyTarget[] | undefined;
  allowCommands: boolean;
  env?: NodeJS.ProcessEnv | undefined;
  signal: AbortSignal;
  log(message: string): void;
}

/** Throws at once for a receiver that cannot work. The promise resolves once the signal has aborted, and never rejects. */
export function runOperatorDuties(connection: Connection, options: DutyOptions): Promise<unknown> {
  const { engine } = connection;
  const { notify = engine?.settings.notify ?? [], allowCommands, env = process.env, log } = options;
  if (!engine && notify.length > 0) {
    throw new MemorySyncError("usage", "notify belongs in the config of the server, which delivers the mail.");
  }
  // A server does all this itself.
  if (!engine) return Promise.resolve();
  const cwd = engine.found.configFile ? dirname(engine.found.configFile) : undefined;
  const receivers = notify.flatMap((target, at) => {
    if (allowCommands || !target.command) return receiverOf(target, `notify[${at}]`, { env, cwd });
    log(`warning: notify[${at}] is a command, and only up runs those. It gets no mail from here.`);
    return [];
  });
  return Promise.all([
    repeat("The check for due and overdue tasks", options, () => connection.call("tick", {}).then(() => LOOK_MS)),
    ...receivers.map((receiver) => repeat(receiver.name, options, notifying(engine.store, receiver, options))),
  ]);
}

/** One round of a duty. Resolves to the time until the next. */
type Round = () => Promise<number>;

function notifying(store: Store, receiver: Receiver, { signal }: DutyOptions): Round {
  let seen = 0;
  let isGathering = false;
  return async () => {
    const started = performance.now();
    const { revision } = await store.head();
    if (revision === seen) return LOOK_MS;
    const { messages, count } = await readUnsent(store, receiver.id, revision);
    // A look at a very full inbox is slow, so it is taken less often.
    const untilNext = Math.min(Math.max(LOOK_MS, 20 * (performance.now() - started)), 60_000);
    // The first message of a burst waits one round for the rest.
    const isDue = isGathering && count > 0;
    isGathering = count > 0;
    if (count === 0) seen = revision;
    if (!isDue) return count > 0 ? LOOK_MS : untilNext;
    await receiver.send(digestOf(messages, count), signal);
    await markSent(store, receiver.id, revision);
    isGathering = false;
    return GAP_MS;
  };
}

async function repeat(name: string, { signal, log }: DutyOptions, round: Round): Promise<void> {
  let [failures, told] = [0, ""];
  while (!signal.aborted) {
    let delay: number;
    try {
      delay = await round();
      if (failures > 0) log(`${name} is up to date again.`);
      [failures, told] = [0, ""];
    } catch (error) {
      if (!signal.aborted && messageOf(error) !== told)
        log(`${name} failed, and will be tried again: ${messageOf(error)}`);
      told = messageOf(error);
      const asked = error instanceof DeliveryError ? Math.min(error.retryAfterMs, 3_600_000) : 0;
      delay = Math.max(asked, backOffMs(++failures, RETRIES));
    }
    await pause(delay, signal);
  }
}
