import { messageOf } from "../../errors.js";
import { Command } from "./command.js";
import type { Launch, Result } from "./program.js";
import { CHECK_THE_COMMAND } from "./result-of-command.js";
import { type Watchdog, WORKER_STOPPED } from "./watchdog.js";

/** The machine is short of processes, memory or files just now. */
const SHORTAGES = ["EAGAIN", "ENOMEM", "EMFILE", "ENFILE"];

function resultOfFailedStart(error: NodeJS.ErrnoException): Result {
  const message = `The command could not be started: ${messageOf(error)}`;
  if (SHORTAGES.includes(error.code ?? "")) return { is: "unavailable", message };
  // This task made the command line too long, and the next may not.
  if (error.code === "E2BIG") return { is: "error", message };
  return { is: "unusable", message: `${message}\n${CHECK_THE_COMMAND}` };
}

/** Runs a launch to its end. `finish` aborts when the program's own output has said all that there is to say. */
export async function runProcess(
  launch: Launch,
  cwd: string | undefined,
  watchdog: Watchdog,
  finish: AbortSignal,
): Promise<{ result: Result; stopped: boolean }> {
  let command: Command;
  try {
    const { argv, env, stdin, stopSignal } = launch;
    command = await Command.start({ argv, env, stdin, cwd, stopSignal });
  } catch (error) {
    await launch.end({ code: null, signal: null, stopped: true });
    return { result: resultOfFailedStart(error as Error), stopped: false };
  }
  const { stdout, stderr } = command.child;
  stdout.setEncoding("utf8").on("data", (text: string) => {
    const caughtUp = launch.stdout(text);
    if (!caughtUp || command.hasExited) return;
    watchdog.isDeaf = true;
    stdout.pause();
    void caughtUp.then(() => {
      watchdog.isDeaf = false;
      watchdog.alive();
      stdout.resume();
    });
  });
  stderr.setEncoding("utf8").on("data", (text: string) => launch.stderr(text));

  let wasCut = false;
  const stop = () => {
    wasCut ||= !finish.aborted && !command.hasExited;
    void command.stop(watchdog.cause?.graceMs);
  };
  for (const signal of [watchdog.signal, finish]) {
    if (signal.aborted) stop();
    else signal.addEventListener("abort", stop);
  }
  const exit = await command.ended;
  // A service manager signals the program as well as the worker, and the program may be the first to go.
  const stopped = wasCut || (watchdog.cause === WORKER_STOPPED && exit.code !== 0);
  return { result: await launch.end({ ...exit, stopped }), stopped };
}
