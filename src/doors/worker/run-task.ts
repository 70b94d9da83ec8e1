// One task, from its claim to its report.
import { hasCode, MemorySyncError, messageOf } from "../../errors.js";
import { type Decision, decide, type Run } from "./decide.js";
import type { HeldTask } from "./held-task.js";
import { PrintedRecords } from "./printed-records.js";
import { startCommand } from "./run-command.js";
import type { Outcome, WorkOptions } from "./work-options.js";

type Ending = { outcome: Outcome; message: string };

/** Rejects when the worker cannot go on. */
export async function runTask(held: HeldTask, options: WorkOptions): Promise<void> {
  const { claim, names } = held;
  const { signal: stop, onEvent } = options;
  onEvent({ event: "claimed", ...names, review: claim.review, title: claim.task.title });
  const records = new PrintedRecords(held, options.onNotice);
  const { command, finished } = await startCommand(held, records, options).catch((error) =>
    giveUp(held, `The command could not be started: ${messageOf(error)}`),
  );

  const stopCommand = () => void command.stop();
  stop.addEventListener("abort", stopCommand);
  if (stop.aborted) stopCommand();
  const done = new AbortController();
  let trouble: unknown;
  const keeping = held.keep(options.lease * 1000, done.signal).then(
    (isLost) => isLost && stopCommand(),
    (error) => {
      if (done.signal.aborted) return;
      trouble = error;
      stopCommand();
    },
  );
  try {
    const exit = await finished;
    if (trouble) throw trouble;
    await records.sent();
    const ending = await settle(held, records, (blocked) => ({
      ...exit,
      blocked,
      review: claim.review,
      // A service manager signals the command too, and it may be the first to go.
      interrupted: command.interrupted || (stop.aborted && exit.code !== 0),
    }));
    onEvent({ event: "ended", ...names, ...ending });
  } finally {
    stop.removeEventListener("abort", stopCommand);
    done.abort();
    await keeping;
  }
}

/** Goes round again when its report is refused: for a bad final record, or a task that was lost just then. */
async function settle(
  held: HeldTask,
  records: PrintedRecords,
  describe: (blocked: boolean) => Omit<Run, "final" | "problem">,
): Promise<Ending> {
  for (let tries = 1; ; tries++) {
    const standing = await held.standing();
    if (standing.is === "lost") return { outcome: "lost", message: standing.why };
    if (standing.is === "reported") return { outcome: "reported", message: records.problem ?? "" };
    const run = { ...describe(standing.is === "blocked"), final: records.final, problem: records.problem };
    const decision = decide(run);
    if (decision.do === "send") {
      const { name, fields } = decision.record;
      if (name === "status_update" && fields.message === undefined) fields.message = run.stdout;
      await records.sendLast(decision.record);
      if (records.problem) continue;
      const verdict = fields.verdict === "fail" ? "fail" : "pass";
      return name === "audit_report"
        ? { outcome: verdict, message: "" }
        : { outcome: fields.status as Outcome, message: fields.message as string };
    }
    try {
      return await carryOut(held, decision);
    } catch (error) {
      if (!hasCode(error, "conflict") || tries >= 3) throw error;
    }
  }
}

async function carryOut(held: HeldTask, decision: Exclude<Decision, { do: "send" }>): Promise<Ending> {
  if (decision.do === "nothing") return { outcome: "blocked", message: "" };
  const { message } = decision;
  switch (decision.do) {
    case "give up":
      return giveUp(held, message);
    case "release":
      await held.call("task.release", { ...held.names, reason: message, spend_attempt: decision.spend });
      return { outcome: "released", message };
    case "update":
      await held.call("task.update", { ...held.names, status: decision.status, message });
      return { outcome: decision.status, message };
    case "audit": {
      const { verdict } = decision;
      const severity = verdict === "pass" ? ("info" as const) : ("high" as const);
      const findings = message ? [{ severity, description: message }] : [];
      await held.call("task.audit", { ...held.names, verdict, findings, overall_score: verdict === "pass" ? 100 : 0 });
      return { outcome: verdict, message };
    }
  }
}

async function giveUp(held: HeldTask, reason: string): Promise<never> {
  await held.call("task.release", { ...held.names, reason });
  const advice = "Its task was handed back. Check the command after --, and that its programs are on the PATH.";
  throw new MemorySyncError("usage", `${reason}\n${advice}`);
}
