import { stripVTControlCharacters } from "node:util";
import { stringifyJson } from "../../json/stringify.js";
import { limits } from "../../limits.js";
import { Command } from "./command.js";
import type { HeldTask } from "./held-task.js";
import type { PrintedRecords } from "./printed-records.js";
import { StdoutReader } from "./stdout-reader.js";
import { Tail } from "./tail.js";
import type { WorkOptions } from "./work-options.js";

/** With this many records unsent, the command's stdout is not read until the store has caught up. */
const LONGEST_BACKLOG = 16;

/** The system refuses to start a program with a NUL, or a very long text, in a variable. */
const fitsVariable = (text: string) => text.length <= 4096 && !text.includes("\0");

/** Starts the command on a claim, and sends its output where it belongs. */
export async function startCommand({ claim, names }: HeldTask, records: PrintedRecords, options: WorkOptions) {
  const env = {
    ...options.env,
    MEMORY_SYNC_AGENT: options.agent,
    MEMORY_SYNC_TASK_ID: fitsVariable(names.task_id) ? names.task_id : undefined,
    MEMORY_SYNC_ATTEMPT: `${names.attempt}`,
    MEMORY_SYNC_REVIEW: `${claim.review}`,
  };
  const command = await Command.start({ argv: options.command, env, stdin: `${stringifyJson(claim)}\n` });
  const { stdout, stderr } = command.child;
  const tails = { stdout: new Tail(limits.workerOutput.stdout), stderr: new Tail(limits.workerOutput.stderr) };

  const reader = new StdoutReader({
    text: (text) => tails.stdout.add(text),
    broken: (why) => records.refuse(`a record that cannot be read. ${why}`),
    record(record) {
      void records.take(record).then(() => records.backlog === 0 && stdout.resume());
      if (records.backlog >= LONGEST_BACKLOG && !command.hasExited) stdout.pause();
    },
  });
  stdout.setEncoding("utf8").on("data", (text: string) => reader.write(text));
  stderr.setEncoding("utf8").on("data", (text: string) => {
    const plain = stripVTControlCharacters(text);
    tails.stderr.add(plain);
    options.onStderr(plain);
  });

  const finished = command.ended.then((exit) => {
    reader.end();
    return { ...exit, stdout: `${tails.stdout}`, stderr: `${tails.stderr}` };
  });
  return { command, finished };
}
