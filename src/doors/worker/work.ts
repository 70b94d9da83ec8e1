import { setMaxListeners } from "node:events";
import { hasCode, type MemorySyncError } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import { GRACE_MS } from "./command.js";
import { type Claim, HeldTask } from "./held-task.js";
import { Rest } from "./rest.js";
import { TaskRun, type Worker } from "./run-task.js";
import { Secrets } from "./secrets.js";
import { pause, StoreLink } from "./store-link.js";
import { WORKER_STOPPED } from "./watchdog.js";
import type { WorkOptions } from "./work-options.js";

/** Short enough for any proxy to leave the request open. */
const LONGEST_WAIT = 25;
/** How long a stopping worker goes on trying to reach the store. */
const LAST_TRY_MS = GRACE_MS + 3000;
/** After a rest, each run has this long to fail before another starts beside it. */
const TRIAL_MS = 10_000;

/** Claims tasks and runs the program on each, until told to stop. Resolves to the number of claims. */
export function work(connection: Connection, options: WorkOptions): Promise<number> {
  return new WorkLoop(connection, options).run();
}

class WorkLoop implements Worker {
  readonly secrets: Secrets;
  readonly rest: Rest;
  private readonly link: StoreLink;
  private readonly giveUp = new AbortController();
  private readonly running = new Set<Promise<void>>();
  private readonly failures: unknown[] = [];
  /** Each ends what the loop is waiting for: a claim, or a free place. */
  private claiming = new AbortController();
  private sleeping = new AbortController();
  private claims = 0;
  private idleSince = performance.now();
  private refusal: MemorySyncError | undefined;

  constructor(
    private readonly connection: Connection,
    readonly options: WorkOptions,
  ) {
    const webhooks = connection.engine?.settings.notify?.flatMap(({ url_env }) => url_env ?? []);
    this.secrets = new Secrets(options.env, webhooks);
    this.link = new StoreLink(connection, options.agent, options.onNotice);
    this.rest = new Rest(({ leftMs, why }) => {
      this.claiming.abort();
      if (!options.once) options.onEvent({ event: "resting", seconds: Math.ceil(leftMs / 1000), message: why });
    });
  }

  private get isStopping(): boolean {
    return this.options.signal.aborted || this.failures.length > 0;
  }

  wantsNext(): boolean {
    return !this.options.once && !this.isStopping && this.rest.leftMs === 0;
  }

  async run(): Promise<number> {
    const { signal } = this.options;
    setMaxListeners(0, signal, this.giveUp.signal);
    const onStop = () => {
      this.interrupt();
      setTimeout(() => this.giveUp.abort(), LAST_TRY_MS).unref();
    };
    signal.addEventListener("abort", onStop);
    await this.claimAll().catch((error) => this.fail(error));
    await Promise.all(this.running);
    signal.removeEventListener("abort", onStop);
    if (this.failures.length > 0) throw this.failures[0];
    return this.claims;
  }

  private async claimAll(): Promise<void> {
    const { rest, running } = this;
    const { concurrency, once, wait = Number.POSITIVE_INFINITY } = this.options;
    const idleLeft = () => Math.max(0, wait - (performance.now() - this.idleSince) / 1000);
    while (!this.isStopping && !(once && (this.claims === concurrency || rest.leftMs > 0))) {
      const { leftMs } = rest;
      if (leftMs > 0 || running.size >= concurrency) {
        await this.sleep(leftMs || LONGEST_WAIT * 1000);
        this.idleSince = performance.now();
        continue;
      }
      const isRoundOver = once && this.claims > 0;
      const wasBusy = running.size > 0;
      // A running task may make more work ready, so the worker is not idle yet.
      const patience = wasBusy ? Math.max(wait, 0.25) : idleLeft();
      const claim = await this.nextClaim(isRoundOver ? 0 : Math.min(patience, LONGEST_WAIT));
      if (claim) this.start(claim);
      if (claim && rest.rests > 0) await this.sleep(TRIAL_MS);
      if (claim || this.claiming.signal.aborted) continue;
      if (isRoundOver) return;
      if (wasBusy || idleLeft() > 0) continue;
      if (this.refusal?.details.reason === "due_later") this.options.onNotice(this.refusal.message);
      return;
    }
  }

  /** Undefined when there is nothing to claim, or the worker has come to stop or rest. */
  private async nextClaim(wait: number): Promise<Claim | undefined> {
    const { connection, link } = this;
    const { agent, lease, workspace, onNotice } = this.options;
    const terms = { lease, ...(workspace?.submits && { defer_submit: true }) };
    const requestId = crypto.randomUUID();
    this.claiming = new AbortController();
    const { signal } = this.claiming;
    try {
      const claim = await link.call("task.claim", { ...terms, wait }, { signal, requestId });
      this.refusal = undefined;
      return claim;
    } catch (error) {
      if (hasCode(error, "not_found")) {
        const { reason } = error.details;
        const isNews = (reason === "paused" || reason === "budget") && reason !== this.refusal?.details.reason;
        if (isNews) onNotice(error.message);
        this.refusal = error;
        return undefined;
      }
      if (!signal.aborted) throw error;
      if (connection.engine && error === signal.reason) return undefined;
      // The claim may have been granted just as the request was dropped. The same id gets that answer.
      const again = connection.call("task.claim", terms, { agent, signal: this.giveUp.signal, requestId });
      return again.catch(() => undefined);
    }
  }

  private start(first: Claim): void {
    const run = this.runInTurn(first)
      .catch((error) => this.fail(error))
      .then(() => {
        this.running.delete(run);
        this.idleSince = performance.now();
        this.sleeping.abort();
      });
    this.running.add(run);
  }

  /** Each report may bring the next claim with it. */
  private async runInTurn(first: Claim): Promise<void> {
    for (let claim: Claim | undefined = first; claim; ) {
      const held: HeldTask = new HeldTask(this.link, claim, this.giveUp.signal);
      if (this.isStopping) return void (await held.handBack(WORKER_STOPPED));
      if (this.rest.leftMs > 0) return void (await held.handBack({ reason: "The worker is resting." }));
      this.claims++;
      claim = await new TaskRun(held, this).run();
      this.sleeping.abort();
    }
  }

  /** Ends early when a run does. */
  private sleep(ms: number): Promise<void> {
    this.sleeping = new AbortController();
    return this.isStopping ? Promise.resolve() : pause(ms, this.sleeping.signal);
  }

  private interrupt(): void {
    this.claiming.abort();
    this.sleeping.abort();
  }

  private fail(error: unknown): void {
    this.failures.push(error);
    this.interrupt();
  }
}
