// A command that knows nothing of the fleet: its claim is on stdin, and its output and exit code are its report.
import { stripVTControlCharacters } from "node:util";
import { stringifyJson } from "../../json/stringify.js";
import { limits } from "../../limits.js";
import { PrintedRecords } from "./printed-records.js";
import type { Launch, Program, Run } from "./program.js";
import { resultOf } from "./result-of-command.js";
import { StdoutReader } from "./stdout-reader.js";
import { Tail } from "./tail.js";

/** With this many records unsent, stdout is not read until the store has caught up. */
const LONGEST_BACKLOG = 16;

const QUOTED =
  'warning: the command printed bare JSON after other text, so it is taken as text. If it is a record, print it as {"type": ..., "data": ...}.';

export interface PlainCommandOptions {
  /** `exit-code`: as for a test runner, 0 passes a review and 1 fails it. */
  verdict?: "record" | "exit-code" | undefined;
  onStderr?: ((text: string) => void) | undefined;
}

export function plainCommand(argv: Launch["argv"], options: PlainCommandOptions = {}): Program {
  return { launch: (run) => launch(argv, options, run) };
}

function launch(argv: Launch["argv"], { verdict, onStderr }: PlainCommandOptions, run: Run): Launch {
  const { claim, env, note } = run;
  const [stdout, stderr] = [new Tail(limits.workerOutput.stdout), new Tail(limits.workerOutput.stderr)];
  const records = new PrintedRecords(run);
  let hasQuoted = false;
  const reader = new StdoutReader({
    text: (text) => stdout.add(text),
    broken: (why) => records.refuse(`a record that cannot be read. ${why}`),
    record: (record) => records.take(record),
    quoted() {
      if (!hasQuoted) run.notice(QUOTED);
      hasQuoted = true;
    },
  });
  return {
    argv,
    env,
    stdin: `${stringifyJson(note === undefined ? claim : { ...claim, note })}\n`,
    stdout(text) {
      run.alive();
      run.log(text, "stdout");
      reader.write(text);
      return records.backlog >= LONGEST_BACKLOG ? records.queue : undefined;
    },
    stderr(text) {
      const plain = stripVTControlCharacters(text);
      run.alive();
      run.log(text, "stderr");
      stderr.add(plain);
      onStderr?.(plain);
    },
    async end(ending) {
      reader.end();
      await records.sent();
      const { final, problem } = records;
      const output = { stdout: `${stdout}`, stderr: `${stderr}` };
      return resultOf({ ...ending, ...output, final, problem, hasQuoted, verdict, review: claim.review });
    },
  };
}
