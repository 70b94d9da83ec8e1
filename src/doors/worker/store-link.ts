import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import { backOff } from "../../time/back-off.js";

const RETRIES = { firstMs: 100, longestMs: 2000 };

export interface LinkCallOptions {
  /** Ends a wait, and the retries. */
  signal: AbortSignal;
  requestId?: string;
  /** What a program printed is under the limits of an agent. */
  limited?: boolean | undefined;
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
    { requestId = crypto.randomUUID(), ...options }: LinkCallOptions,
  ): Promise<OutputOf<Name>> {
    const { signal } = options;
    for (let failures = 1; ; failures++) {
      try {
        const output = await this.connection.call(name, input, { ...options, agent: this.agent, requestId });
        if (this.isDown) this.notify("The store is available again.");
        this.isDown = false;
        return output;
      } catch (error) {
        if (!hasCode(error, "unavailable") || error.details.moved_to || signal.aborted) throw error;
        if (!this.isDown) this.notify(`The store is unavailable, and the worker keeps trying. ${error.message}`);
        this.isDown = true;
        await backOff(failures, RETRIES, signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
