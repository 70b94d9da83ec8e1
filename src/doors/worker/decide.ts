// What a finished command means for its task. Pure; docs/workers.md has the same rules as a table.
import type { Exit } from "./command.js";
import type { PrintedRecord } from "./recognize-record.js";

export interface Run extends Exit {
  review: boolean;
  /** The worker is stopping, and cut the command short. */
  interrupted: boolean;
  /** The command reported that it is blocked. */
  blocked: boolean;
  final: PrintedRecord | undefined;
  problem: string | undefined;
  /** What was not a record. */
  stdout: string;
  stderr: string;
}

export type Decision =
  | { do: "nothing" }
  | { do: "send"; record: PrintedRecord }
  | { do: "update"; status: "completed" | "failed"; message: string }
  | { do: "audit"; verdict: "pass" | "fail"; message: string }
  | { do: "release"; spend: boolean; message: string }
  /** No task would fare better, so the worker hands this one back and stops. */
  | { do: "give up"; message: string };

/** A shell's codes for a program that is missing or not executable. */
const CANNOT_RUN = [126, 127];

export function decide(run: Run): Decision {
  const { review, code, signal, final, problem, stdout, stderr } = run;
  const withOutput = (cause: string) => [cause, stderr, stdout].filter(Boolean).join("\n");
  // A review that went wrong says nothing about the work, so it is left for another try.
  const wentWrong = (message: string): Decision =>
    review ? { do: "release", spend: true, message } : { do: "update", status: "failed", message };

  if (run.interrupted) return { do: "release", spend: false, message: "The worker was stopped." };
  if (code === null) return { do: "release", spend: true, message: withOutput(`The command was killed by ${signal}.`) };
  const exited = `The command exited with code ${code}.`;
  if (CANNOT_RUN.includes(code)) return { do: "give up", message: withOutput(exited) };
  if (problem) return wentWrong(problem);
  if (final) {
    const admitsFailure = final.fields.status === "failed" || final.fields.verdict === "fail";
    if (code === 0 || admitsFailure) return { do: "send", record: final };
    return wentWrong(withOutput(`The command printed a success, and then exited with code ${code}.`));
  }
  if (run.blocked) return { do: "nothing" };
  const message = code === 0 ? stdout : withOutput(exited);
  if (review) return { do: "audit", verdict: code === 0 ? "pass" : "fail", message };
  return { do: "update", status: code === 0 ? "completed" : "failed", message };
}
