// What a finished command means for its task. docs/workers.md has the same rules as a table.
import type { Ending, Result } from "./program.js";
import type { PrintedRecord } from "./recognize-record.js";

export interface FinishedCommand extends Ending {
  review: boolean;
  verdict: "exit-code" | undefined;
  final: PrintedRecord | undefined;
  problem: string | undefined;
  /** What was not a record. */
  stdout: string;
  stderr: string;
}

/** A shell's codes for a program that is missing or not executable. */
const CANNOT_RUN = [126, 127];
export const CHECK_THE_COMMAND = "Check the command, and that its programs are on the PATH.";

export function resultOf({ review, code, signal, final, problem, stdout, stderr }: FinishedCommand): Result {
  const withOutput = (cause: string) => [cause, stderr, stdout].filter(Boolean).join("\n");
  const wentWrong = (message: string): Result => ({ is: review ? "error" : "failed", message });

  if (code === null) return { is: "error", message: withOutput(`The command was killed by ${signal}.`) };
  const exited = `The command exited with code ${code}.`;
  if (CANNOT_RUN.includes(code)) return { is: "unusable", message: `${withOutput(exited)}\n${CHECK_THE_COMMAND}` };
  if (problem) return wentWrong(problem);
  if (final) {
    const admitsFailure = final.fields.status === "failed" || final.fields.verdict === "fail";
    if (code === 0 || admitsFailure) return { is: "record", record: final, output: stdout };
    return wentWrong(withOutput(`The command printed a success, and then exited with code ${code}.`));
  }
  const message = code === 0 ? stdout : withOutput(exited);
  if (review) return { is: code === 0 ? "pass" : "fail", message };
  return { is: code === 0 ? "completed" : "failed", message };
}
