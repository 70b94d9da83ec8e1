// One task, from its claim to its report.
import { hasCode, MemorySyncError, messageOf } from "../../errors.js";
import { AttemptLog } from "./attempt-log.js";
import { Command } from "./command.js";
import type { HeldTask } from "./held-task.js";
import { isRefusal, operationFor } from "./printed-records.js";
import type { Result, Run } from "./program.js";
import { CHECK_THE_COMMAND } from "./result-of-command.js";
import { Secrets } from "./secrets.js";
import type { Outcome, WorkOptions } from "./work-options.js";

type Ended = { outcome: Outcome; message: string };

/** The system refuses to start a program with a NUL, or a very long text, in a variable. */
const fitsVariable = (text: string) => text.length <= 4096 && !text.includes("\0");

/** Rejects when the worker cannot go on. */
export async function runTask(held: HeldTask, options: WorkOptions): Promise<void> {
  const { claim, names } = held;
  const { agent, signal: stop, onEvent } = options;
  onEvent({ event: "claimed", ...names, review: claim.review, title: claim.task.title });
  const [halt, done] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([stop, halt.signal]);
  const log = new AttemptLog(held, new Secrets(options.env), options.onNotice);
  let trouble: unknown;
  const keeping = held.keep(options.lease * 1000, done.signal).then(
    (isLost) => isLost && halt.abort(),
    (error) => {
      if (done.signal.aborted) return;
      trouble = error;
      halt.abort();
    },
  );
  try {
    let command: Command | undefined;
    const run: Run = {
      ...{ claim, agent, folder: undefined, note: undefined, notice: options.onNotice },
      env: {
        ...options.env,
        MEMORY_SYNC_AGENT: agent,
        MEMORY_SYNC_TASK_ID: fitsVariable(names.task_id) ? names.task_id : undefined,
        MEMORY_SYNC_ATTEMPT: `${names.attempt}`,
        MEMORY_SYNC_REVIEW: `${claim.review}`,
      },
      call: (name, input) => held.call(name, input),
      log: (text, stream) => log.add(text, stream),
      alive() {},
      spend() {},
      stop: () => void command?.stop(),
    };
    const place = await options.workspace?.open(claim, { ...run, signal });
    let result: Result | undefined;
    const launch = await options.program.launch({
      ...run,
      folder: place?.folder ?? options.cwd,
      note: place?.note,
      env: { ...run.env, ...place?.env },
    });
    try {
      command = await Command.start({ ...launch, cwd: place?.folder ?? options.cwd });
    } catch (error) {
      await launch.end({ code: null, signal: null, stopped: true });
      result = {
        is: "unusable",
        message: `The command could not be started: ${messageOf(error)}\n${CHECK_THE_COMMAND}`,
      };
    }
    if (command) {
      const { stdout, stderr } = command.child;
      stdout.setEncoding("utf8").on("data", (text: string) => {
        const caughtUp = launch.stdout(text);
        if (caughtUp && !command.hasExited) stdout.pause();
        void caughtUp?.then(() => stdout.resume());
      });
      stderr.setEncoding("utf8").on("data", (text: string) => launch.stderr(text));
      signal.addEventListener("abort", run.stop);
      if (signal.aborted) run.stop();
      const exit = await command.ended;
      const stopped = signal.aborted && (command.interrupted || exit.code !== 0);
      result = await launch.end({ ...exit, stopped });
      if (stopped) result = undefined;
    }
    await place?.close((await held.standing()).is);
    await log.end();
    if (trouble) throw trouble;
    onEvent({ event: "ended", ...names, ...(await settle(held, result)) });
    if (result?.is === "unusable") throw new MemorySyncError("usage", result.message);
  } finally {
    done.abort();
    await keeping;
  }
}

/** Goes round again when its report is refused: for a bad final record, or a task that was lost just then. */
async function settle(held: HeldTask, result: Result | undefined): Promise<Ended> {
  for (let tries = 1; ; tries++) {
    const standing = await held.standing();
    if (standing.is === "lost") return { outcome: "lost", message: standing.why };
    if (standing.is === "reported") return { outcome: "reported", message: "" };
    if (standing.is === "blocked" && result?.is !== "record") return { outcome: "blocked", message: "" };
    try {
      return await report(held, result);
    } catch (error) {
      if (result?.is === "record" && isRefusal(error)) {
        const message = `The command printed a ${result.record.name} that was refused. ${error.message}`;
        result = { is: held.claim.review ? "error" : "failed", message };
      } else if (!hasCode(error, "conflict") || tries >= 3) throw error;
    }
  }
}

async function report(held: HeldTask, result: Result | undefined): Promise<Ended> {
  if (result?.is === "record") {
    const { name, fields, value } = result.record;
    if (name === "status_update" && fields.message === undefined) fields.message = result.output;
    await held.call(operationFor[name], value as never);
    if (name === "audit_report") return { outcome: fields.verdict === "fail" ? "fail" : "pass", message: "" };
    return { outcome: fields.status as Outcome, message: fields.message as string };
  }
  const { is, message } = result ?? { message: "The worker was stopped." };
  if (is === "completed" || is === "failed" || (is === "blocked" && !held.claim.review)) {
    await held.call("task.update", { ...held.names, status: is, message });
    return { outcome: is, message };
  }
  if (is === "pass" || is === "fail") {
    const findings = message
      ? [{ severity: is === "pass" ? ("info" as const) : ("high" as const), description: message }]
      : [];
    await held.call("task.audit", { ...held.names, verdict: is, findings, overall_score: is === "pass" ? 100 : 0 });
    return { outcome: is, message };
  }
  await held.call("task.release", {
    ...held.names,
    reason: message,
    spend_attempt: is === "error" || is === "blocked",
  });
  return { outcome: "released", message };
}
