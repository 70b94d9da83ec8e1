import type { DispatchSettings } from "../settings.js";
import { entryOf, type LedgerState } from "./ledger.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Past this, a name's two oldest spans become one, which can only hold more work back. */
const MOST_SPANS = 50;

/** Who asked for a wake, and when. `names` are that agent's name and its roles. */
export interface Cause {
  names: readonly string[];
  time: number;
}

/**
 * Limits on wakes, which are runs and nudges. One caps them by the hour. The other stops agents from waking each other
 * for ever: a wake is self-caused if an agent that dispatch woke asked for it, and only so many in a row are allowed.
 */
export class WakeLimits {
  constructor(
    private readonly state: LedgerState,
    private readonly settings: DispatchSettings,
  ) {}

  get usedThisHour(): number {
    // A wake that a corrected clock has left in the future would otherwise count until that time came.
    this.state.wakes = this.state.wakes.filter((time) => Math.abs(Date.now() - time) < HOUR);
    return this.state.wakes.length;
  }

  get isChainSpent(): boolean {
    return this.state.chain >= this.settings.maxChain;
  }

  /** Why a wake with this cause, or with any, must wait. */
  refusal(cause: Cause | undefined): string | undefined {
    const { maxPerHour, maxChain } = this.settings;
    if (this.usedThisHour >= maxPerHour) {
      return `Work is waiting: the last hour has had its ${maxPerHour} runs and nudges (dispatch.maxPerHour).`;
    }
    if (!cause || !this.isChainSpent || !this.isSelfCaused(cause)) return undefined;
    return `Work is waiting: agents have woken each other ${maxChain} times in a row (dispatch.maxChain). To go on, ask an agent to look at its tasks, or assign a task or send mail yourself.`;
  }

  /** Returns the way to take it back, for a wake that did not happen. */
  spend(cause: Cause): () => void {
    const { state } = this;
    const { chain, attended } = state;
    state.wakes.push(Date.now());
    state.chain = this.isSelfCaused(cause) ? chain + 1 : 0;
    return () => {
      state.wakes.pop();
      if (state.attended === attended) state.chain = chain;
    };
  }

  /** All that was written until now counts as asked for. */
  notePersonAsked(): void {
    Object.assign(this.state, { attended: Date.now(), chain: 0 });
  }

  /** For this long, wakes that this name asks for are self-caused. `since` reaches back to the start of a run. */
  markAwake(name: string, forMs: number, since = Date.now()): void {
    const spans = entryOf(this.state.awake, name, []);
    const span: [number, number] = [since, Date.now() + forMs];
    for (let last = spans.at(-1); last && last[1] >= span[0]; last = spans.at(-1)) {
      spans.pop();
      [span[0], span[1]] = [Math.min(span[0], last[0]), Math.max(span[1], last[1])];
    }
    spans.push(span);
    const [first, second] = spans;
    if (first && second && spans.length > MOST_SPANS) spans.splice(0, 2, [first[0], second[1]]);
  }

  wasAwake({ names, time }: Cause): boolean {
    const { runs, awake } = this.state;
    return (
      runs.some(({ agent, started }) => names.includes(agent) && started <= time) ||
      awake.some(([name, spans]) => names.includes(name) && spans.some(([from, to]) => from <= time && time <= to))
    );
  }

  isSelfCaused(cause: Cause): boolean {
    return cause.time > this.state.attended && this.wasAwake(cause);
  }
}
