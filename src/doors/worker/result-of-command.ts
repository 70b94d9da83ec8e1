// What a finished command means for its task. docs/workers.md has the same rules as a table.
import type { Ending, Result } from "./program.js";
import type { PrintedRecord } from "./recognize-record.js";

export interface FinishedCommand extends Ending {
  review: boolean;
  verdict: "record" | "exit-code" | undefined;
  final: PrintedRecord | undefined;
  problem: string | undefined;
  /** It printed JSON that looked like a record and was taken as text. */
  hasQuoted: boolean;
  /** What was not a record. */
  stdout: string;
  stderr: string;
}

/** EX_TEMPFAIL, of sysexits.h. */
const TRY_LATER = 75;
/** A shell's codes for a program that is missing or not executable. */
const CANNOT_RUN = [126, 127];

export const CHECK_THE_COMMAND = "Check the command, and that its programs are on the PATH.";
const NO_VERDICT =
  "The reviewer printed no audit_report, so there is no verdict. If its exit code is its verdict, run it with --verdict exit-code.";
const QUOTED_VERDICT =
  'There is no verdict: JSON that follows other text is taken as text. Print it as {"type": "audit_report", "data": {...}}.';

export function resultOf(command: FinishedCommand): Result {
  const { review, verdict, code, signal, stopped, final, problem, hasQuoted, stdout, stderr } = command;
  const withOutput = (cause = "") => [cause, stderr, stdout].filter(Boolean).join("\n");
  const error = (cause?: string): Result => ({ is: "error", message: withOutput(cause) });
  const record: Result | undefined = final && !problem ? { is: "record", record: final, output: stdout } : undefined;

  if (stopped) return record ?? error();
  if (code === null) return error(`The command was killed by ${signal}.`);
  const exited = `The command exited with code ${code}.`;
  if (code === TRY_LATER) return { is: "unavailable", message: withOutput(exited) };
  if (CANNOT_RUN.includes(code)) return { is: "unusable", message: `${withOutput(exited)}\n${CHECK_THE_COMMAND}` };
  if (problem) return error(problem);
  if (record) {
    const admitsFailure = final?.fields.status === "failed" || final?.fields.verdict === "fail";
    return code === 0 || admitsFailure
      ? record
      : error(`The command printed a success, and then exited with code ${code}.`);
  }
  if (!review) return code === 0 ? { is: "completed", message: stdout } : error(exited);
  const noVerdict = hasQuoted ? QUOTED_VERDICT : NO_VERDICT;
  if (verdict !== "exit-code" || code > 1) return error(code === 0 ? noVerdict : exited);
  return code === 0 ? { is: "pass", message: stdout } : { is: "fail", message: withOutput(exited) };
}
