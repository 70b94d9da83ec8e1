// The agent `landing`: it claims each task's last stage, and gives the verdict.
import { LANDING, type LandSettings } from "../../../config/fleet-settings.js";
import { messageOf } from "../../../errors.js";
import type { TaskState } from "../../../fleet/tasks/task.js";
import type { Connection } from "../../../operations/connection.js";
import { AttemptLog } from "../attempt-log.js";
import { type Claim, HeldTask } from "../held-task.js";
import { unlessOver } from "../hold.js";
import { Secrets } from "../secrets.js";
import { pause, StoreLink } from "../store-link.js";
import type { WorkEvent } from "../work-options.js";
import { type LandingResult, landCommit } from "./land-commit.js";
import { Obstacles } from "./obstacles.js";
import type { OperatorNotices } from "./operator-notices.js";
import type { Repository } from "./repository.js";

/** Short, because all landing waits for a dead lander's lease. */
const LEASE_SECONDS = 60;
const WAIT_SECONDS = 25;
const LOOK_MS = 1000;
/** How long a stopping lander goes on trying to reach the store. */
const LAST_TRY_MS = 8000;

export interface LanderOptions {
  repository: Repository;
  land: LandSettings;
  notices: OperatorNotices;
  /** Stops a check, and hands its task back. */
  signal: AbortSignal;
  /** Once this aborts, it lands what is ready and ends. */
  finish?: AbortSignal | undefined;
  onEvent(event: LandingEvent): void;
  onNotice(message: string): void;
}

export type LandingEvent =
  | Extract<WorkEvent, { event: "claimed" }>
  | {
      event: "landing";
      task_id: string;
      attempt: number;
      outcome: LandingOutcome;
      message: string;
      state?: TaskState | undefined;
    };

export type LandingOutcome = LandingResult["is"] | "stopped";

export async function runLander(connection: Connection, options: LanderOptions): Promise<void> {
  const { repository, notices, signal, finish = new AbortController().signal } = options;
  const link = new StoreLink(connection, LANDING, options.onNotice);
  const obstacles = new Obstacles(repository);
  const impatience = AbortSignal.any([signal, finish]);
  const giveUp = new AbortController();
  signal.addEventListener("abort", () => setTimeout(() => giveUp.abort(), LAST_TRY_MS).unref(), { once: true });

  const claim = (input: { task_id?: string; wait?: number }) => {
    const until = input.wait ? impatience : signal;
    const claiming = link.call("task.claim", { ...input, lease: LEASE_SECONDS }, { signal: until });
    return claiming.catch((error) => (until.aborted ? undefined : unlessOver(error)));
  };

  /** While landing is paused, each new task still gets one try: it may be the fix. */
  async function claimUntried(): Promise<Claim | undefined> {
    const { tasks } = await link.call("task.list", { claimable: true }, { signal: giveUp.signal });
    const untried = tasks.find(({ branch }) => !obstacles.stopped(branch?.commit));
    const claimed = untried && (await claim({ task_id: untried.task_id }));
    if (!claimed) await pause(LOOK_MS, impatience);
    return claimed;
  }

  while (!signal.aborted) {
    const isLastLook = finish.aborted;
    const isPaused = await obstacles.remain();
    const claimed = isPaused ? await claimUntried() : await claim({ wait: isLastLook ? 0 : WAIT_SECONDS });
    if (!claimed) {
      if (isLastLook) return;
      // Not when it is merely time for another try, or the operator would be told anew after each.
      if (!isPaused && !impatience.aborted) await notices.clear(LANDING);
      continue;
    }
    const held = new HeldTask(link, claimed, giveUp.signal);
    options.onEvent({ event: "claimed", ...held.names, review: true, title: claimed.task.title });
    const state = await obstacles.state();
    const { outcome, message } = await landHeld(held, options);
    const after = outcome === "failed" || outcome === "conflict" ? (await held.look()).task : undefined;
    options.onEvent({ event: "landing", ...held.names, outcome, message, state: after?.state });
    if (outcome === "obstacle") {
      obstacles.add(claimed.task.branch?.commit, state);
      await notices.raise(LANDING, "Landing is paused", message);
    } else if (outcome !== "stopped") await notices.clear(LANDING);
  }
}

async function landHeld(held: HeldTask, options: LanderOptions): Promise<{ outcome: LandingOutcome; message: string }> {
  const { repository, land, notices } = options;
  const { task } = held.claim;
  const [lost, done] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([options.signal, lost.signal]);
  const keeping = held
    .keep(LEASE_SECONDS * 1000, done.signal)
    .finally(() => lost.abort())
    .catch(() => {});
  const log = new AttemptLog(held, new Secrets(repository.env), options.onNotice);
  async function confirm(): Promise<void> {
    if ((await held.standing()).is !== "held") lost.abort();
    signal.throwIfAborted();
  }

  try {
    const commit = task.branch?.commit ?? "";
    const landing = { repository, land, task, commit, signal, confirm, onKept: notices.kept };
    const result = await landCommit({ ...landing, log: (text) => log.add(text) }).catch((error) =>
      signal.aborted ? undefined : ({ is: "obstacle", message: messageOf(error) } as const),
    );
    if (result?.is === "landed") log.add(`${result.message}\n`);
    await log.end();
    try {
      await report(held, result);
    } catch (error) {
      unlessOver(error);
      if (result?.is !== "landed") return { outcome: "stopped", message: "" };
      // After any other loss, the next landing finds the commit on the branch and passes it.
      if ((await held.look()).reason === "cancelled") {
        const body = `${task.task_id} was cancelled just as its change landed on ${repository.landingBranch}.`;
        await notices.raise(`landed ${commit}`, "A cancelled task has landed", body, task.task_id);
      }
    }
    return { outcome: result?.is ?? "stopped", message: result?.message ?? "" };
  } finally {
    done.abort();
    await keeping;
  }
}

function report(held: HeldTask, result: LandingResult | undefined): Promise<unknown> {
  const { names } = held;
  const { is, message } = result ?? { message: "Landing was stopped." };
  if (is === "landed") return held.call("task.audit", { ...names, verdict: "pass", overall_score: 100, findings: [] });
  if (is === "conflict") return held.call("task.bounce", { ...names, message });
  if (is !== "failed") return held.handBack({ reason: message });
  const findings = [{ severity: "high" as const, description: `Merged with what has landed, it fails: ${message}` }];
  return held.call("task.audit", { ...names, verdict: "fail", overall_score: 0, findings });
}
