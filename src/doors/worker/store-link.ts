import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";

const LONGEST_PAUSE_MS = 2000;

export interface LinkCallOptions {
  /** Ends a wait, and the retries. */
  signal: AbortSignal;
  requestId?: string;
}

/** Resolves early, and quietly, when the signal aborts. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** One agent's calls, repeated for as long as the store is unavailable. A request id makes each apply once. */
export class StoreLink {
  private isDown = false;

  constructor(
    private readonly connection: Connection,
    readonly agent: string,
    private readonly notify: (message: string) => void,
  ) {}

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    { signal, requestId = crypto.randomUUID() }: LinkCallOptions,
  ): Promise<OutputOf<Name>> {
    for (let delay = 100; ; delay = Math.min(2 * delay, LONGEST_PAUSE_MS)) {
      try {
        const output = await this.connection.call(name, input, { agent: this.agent, signal, requestId });
        if (this.isDown) this.notify("The store is available again.");
        this.isDown = false;
        return output;
      } catch (error) {
        if (!hasCode(error, "unavailable") || error.details.moved_to || signal.aborted) throw error;
        if (!this.isDown) this.notify(`The store is unavailable, and the worker keeps trying. ${error.message}`);
        this.isDown = true;
        await pause(delay, signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
