import { hasCode, MemorySyncError, messageOf } from "../../errors.js";
import { AttemptLog } from "./attempt-log.js";
import { type Claim, type HeldTask, standingOf } from "./held-task.js";
import { type Attempt, failuresOf, isOpen, STOPS, unlessOver } from "./hold.js";
import { aRecord, isRefusal } from "./printed-records.js";
import type { Launch, Result, Run, Usage } from "./program.js";
import { isCompletion, type Reported, type RunResult, report } from "./report.js";
import type { Rest } from "./rest.js";
import { runProcess } from "./run-process.js";
import type { Secrets } from "./secrets.js";
import { type Stop, Watchdog, WORKER_STOPPED } from "./watchdog.js";
import type { WorkOptions } from "./work-options.js";
import type { Branch, Place } from "./workspace.js";

/** What the runs of one worker share. */
export interface Worker {
  options: WorkOptions;
  rest: Rest;
  secrets: Secrets;
  /** It would claim another task at once. */
  wantsNext(): boolean;
}

/** The system refuses to start a program with a NUL, or a very long text, in a variable. */
const fitsVariable = (text: string) => text.length <= 4096 && !text.includes("\0");

const LOST: Stop = { reason: "The attempt is over.", spend: false, voidsResult: true };

/** The task's timeout has already passed, so a rival may start on it at any moment. */
const OVERRAN: Stop = { ...STOPS.timeout, graceMs: 1000 };

/** For a program that has handed its own task back. A host prints its usage last. */
const LAST_WORDS_SECONDS = 15;

/** These say more than that the program was stopped. */
const OUTLASTS_A_STOP: Result["is"][] = ["record", "blocked", "unavailable", "unusable"];

function resultOfStop({ reason, spend, voidsResult }: Stop, result?: Result): RunResult {
  if (result && !voidsResult && OUTLASTS_A_STOP.includes(result.is)) return result;
  const output = spend && result?.is === "error" ? result.message : "";
  return { is: spend ? "error" : "stopped", message: `${reason}\n${output}`.trim() };
}

function resultOfError(error: unknown): Result {
  const is = hasCode(error, "usage") ? "unusable" : hasCode(error, "unavailable") ? "unavailable" : "error";
  return { is, message: messageOf(error) };
}

/** One task, from its claim to its report. */
export class TaskRun {
  private readonly watchdog: Watchdog;
  private readonly log: AttemptLog;
  private readonly finish = new AbortController();
  private place: Place | undefined;
  private launch: Launch | undefined;
  private spending = Promise.resolve();
  private isLingering = false;

  constructor(
    private readonly held: HeldTask,
    private readonly worker: Worker,
  ) {
    const { options, secrets } = worker;
    this.watchdog = new Watchdog(options.timeout, held.claim.task.timeout);
    this.log = new AttemptLog(held, secrets, options.onNotice);
  }

  /** Resolves to the claim that came with its report, if any. Rejects when the worker cannot go on. */
  async run(): Promise<Claim | undefined> {
    const { held, watchdog } = this;
    const { signal, lease, onEvent } = this.worker.options;
    const onStop = () => watchdog.stop(WORKER_STOPPED);
    signal.addEventListener("abort", onStop);
    if (signal.aborted) onStop();
    const done = new AbortController();
    let trouble: unknown;
    const keeping = held
      .keep(lease * 1000, done.signal, (attempt, hasChanged) => this.heed(attempt, hasChanged))
      .catch((error) => {
        if (!done.signal.aborted) trouble = error;
        onStop();
      });
    try {
      onEvent({ event: "claimed", ...held.names, review: held.claim.review, title: held.claim.task.title });
      const result = await this.work();
      watchdog.dismiss();
      await this.spending;
      const { outcome, message, next_claim, fatal, state, spent, unchanged } = await this.conclude(result);
      onEvent({ event: "ended", ...held.names, outcome, message, state, spent, unchanged });
      if (fatal) throw new MemorySyncError("usage", message);
      if (trouble && !next_claim) throw trouble;
      return next_claim ?? undefined;
    } finally {
      signal.removeEventListener("abort", onStop);
      watchdog.dismiss();
      done.abort();
      await Promise.all([keeping, this.log.end()]);
    }
  }

  private heed({ standing, reason, stop, timeout_at }: Attempt, hasChanged: boolean): void {
    const { watchdog } = this;
    if (hasChanged) watchdog.alive();
    if (timeout_at !== this.held.claim.task.timeout_at) watchdog.forgetTaskTimeout();
    if (reason === "handed_back") watchdog.stopIn(LAST_WORDS_SECONDS, LOST);
    else if (standing === "lost") watchdog.stop(LOST);
    else if (stop && standing !== "reported") watchdog.stop(stop === "timeout" ? OVERRAN : STOPS[stop]);
    const lingerSeconds = this.launch?.lingerSeconds;
    // An agent that was blocked may find its own answer, and go on.
    const isLingering = standing !== "held";
    if (lingerSeconds === undefined || isLingering === this.isLingering) return;
    this.isLingering = isLingering;
    watchdog.allowSilence(isLingering ? lingerSeconds : this.worker.options.stall);
  }

  private async work(): Promise<RunResult> {
    const { held, watchdog } = this;
    const { workspace, program, stall, cwd } = this.worker.options;
    const run = this.describe();
    try {
      this.place = await workspace?.open(held.claim, { ...run, signal: watchdog.signal });
      watchdog.signal.throwIfAborted();
      const { folder = cwd, note, env } = this.place ?? {};
      this.launch = await program.launch({ ...run, folder, note, env: { ...run.env, ...env } });
      watchdog.allowSilence(stall);
      const { result, stopped } = await runProcess(this.launch, folder, watchdog, this.finish.signal);
      return stopped ? resultOfStop(watchdog.cause as Stop, result) : result;
    } catch (error) {
      return watchdog.cause ? resultOfStop(watchdog.cause) : resultOfError(error);
    } finally {
      this.launch = undefined;
    }
  }

  private describe(): Run {
    const { claim, names, link, giveUp } = this.held;
    const { agent, env, onNotice } = this.worker.options;
    return {
      ...{ claim, agent, folder: undefined, note: undefined, notice: onNotice },
      env: {
        ...env,
        MEMORY_SYNC_AGENT: agent,
        MEMORY_SYNC_TASK_ID: fitsVariable(names.task_id) ? names.task_id : undefined,
        MEMORY_SYNC_ATTEMPT: `${names.attempt}`,
        MEMORY_SYNC_REVIEW: `${claim.review}`,
      },
      call: (name, input, options) => link.call(name, input, { ...options, signal: giveUp }),
      log: (text, stream) => this.log.add(text, stream),
      alive: () => this.watchdog.alive(),
      spend: (usage) => this.spend(usage),
      stop: () => this.finish.abort(),
    };
  }

  private spend(usage: Usage): Promise<void> {
    const { held, watchdog, worker } = this;
    this.spending = this.spending
      .then(() => held.call("task.spend", { ...held.names, usage }))
      .then(
        ({ stop }) => void (stop && watchdog.stop(STOPS[stop])),
        (error) => worker.options.onNotice(`warning: some usage was not recorded. ${messageOf(error)}`),
      );
    return this.spending;
  }

  /** The workspace is closed before the task is let go, so that whoever has it next finds the work. */
  private async conclude(ran: RunResult): Promise<Reported & { fatal?: boolean }> {
    const { held, place } = this;
    const { workspace, onNotice } = this.worker.options;
    let result = ran;
    let attempt: Attempt | undefined;
    let deferred: Reported | undefined;
    let branch: Branch | undefined;
    let isClosed = true;
    try {
      attempt = await held.look();
      if (workspace?.submits && isCompletion(result) && counts(result, attempt)) {
        // The store keeps it until the submit below.
        const sent = await this.send(result, false);
        if ("is" in sent) result = sent;
        else deferred = sent;
        attempt = await held.look();
      }
    } finally {
      branch = await place?.close(attempt?.standing ?? "held").catch((error) => {
        onNotice(`warning: the work on ${JSON.stringify(held.names.task_id)} could not be saved. ${messageOf(error)}`);
        [result, isClosed] = [resultOfError(error), false];
        return undefined;
      });
    }
    await this.log.end();

    if (attempt.standing === "reported" && isOpen(attempt) && isClosed) {
      this.worker.rest.worked();
      const submission = { ...held.names, ...(branch && { branch }), claim_next: this.worker.wantsNext() };
      const sent = await held.call("task.submit", submission).catch(unlessOver);
      if (sent)
        return {
          outcome: "reported",
          message: "",
          ...deferred,
          state: sent.task.state,
          unchanged: !branch,
          next_claim: sent.next_claim,
        };
      attempt = await held.look();
    }
    // It goes round again when its report is refused: for a bad final record, or a task that was lost just then.
    while (counts(result, attempt)) {
      const sent = await this.send(result, true);
      if (!("is" in sent)) return { ...sent, fatal: result.is === "unusable" };
      [result, attempt] = [sent, await held.look()];
    }
    const standing = standingOf(attempt);
    // That costs the task nothing, so this worker would otherwise claim it again at once, for ever.
    const isRefused = attempt.reason === "handed_back" && attempt.task?.state !== "waiting";
    if (isRefused) this.worker.rest.begin("Its program handed the task back.");
    if (standing.is === "lost") return { outcome: "lost", message: standing.why };
    this.worker.rest.worked();
    if (standing.is === "blocked") return { outcome: "blocked", message: attempt.task?.message ?? "" };
    return { outcome: "reported", message: "", state: attempt.task?.state };
  }

  /** Resolves to an error if the store refuses the result. */
  private async send(given: RunResult, mayClaim: boolean): Promise<Reported | Result> {
    const { held, worker } = this;
    const { rest, secrets, options } = worker;
    // What went wrong is quoted from the program's output, and is read as widely as a log.
    const result =
      given.is === "record" || given.is === "completed" ? given : { ...given, message: secrets.hide(given.message) };
    // Before the task is let go, or this worker's own waiting claim would take it again.
    if (result.is === "unavailable") rest.begin(result.message, (result.restSeconds ?? 0) * 1000);
    if (result.is === "error") rest.failed(result.message);
    const failures = failuresOf(held.claim.task, rest);
    try {
      const sent = await report(held, result, mayClaim && worker.wantsNext(), failures);
      if (sent.outcome !== "released" && sent.outcome !== "lost") rest.worked();
      for (const warning of sent.warnings ?? []) options.onNotice(warning);
      return sent;
    } catch (error) {
      if (!isRefusal(error) || result.is === "error" || result.is === "stopped") throw error;
      const what = result.is === "record" ? `The command printed ${aRecord(result.record.name)} that` : "Its result";
      return { is: "error", message: `${what} was refused. ${error.message}` };
    }
  }
}

/** A task that its program reported as blocked stays so, unless a final record follows. */
const counts = (result: RunResult, attempt: Attempt) =>
  isOpen(attempt) || (attempt.standing === "blocked" && result.is === "record");
