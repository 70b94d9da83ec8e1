import { stripVTControlCharacters } from "node:util";
import { MemorySyncError, messageOf } from "../../../errors.js";
import type { Launch, Result, Run } from "../program.js";
import { followFiles } from "./growing-files.js";
import type { Host, Start, Started } from "./host.js";
import { LineSplitter } from "./line-splitter.js";
import { makeRunFolder, type RunFolder } from "./run-folder.js";
import { RunObserver } from "./run-observer.js";
import { writeToolServer } from "./tool-server.js";

/** After its report the model has a last word, and some hosts print their usage only then. */
const QUIET_AFTER_REPORT_SECONDS = 60;
const TRANSCRIPT_POLL_MS = 500;

export type HostLaunch = Pick<Start, "program" | "args" | "usdLeft"> & { prompt: string };

export async function launchHost(host: Host, run: Run, { prompt, ...given }: HostLaunch): Promise<Launch> {
  const folder = run.folder ?? process.cwd();
  // The tools hold the store's secrets. The model's shell has no need of them.
  const { MEMORY_SYNC_TOKEN: _token, MEMORY_SYNC_URL: _url, ...inherited } = run.env;
  const env = { ...inherited, PWD: folder };
  const observer = new RunObserver(host, run);
  let runFolder: RunFolder | undefined;
  try {
    runFolder = makeRunFolder(run.env);
    const scratch = runFolder.path;
    const server = writeToolServer(run, scratch);
    const started = await host.start({ ...given, env, folder, scratch, server: server.command }, observer);
    // The store has not heard of a failure yet, so the worker would not stop a host that hangs after one.
    const quiet = setInterval(() => server.failure() && run.stop(), QUIET_AFTER_REPORT_SECONDS * 1000).unref();
    const output = readOutput(started, observer, () => {
      run.alive();
      quiet.refresh();
    });
    return {
      argv: [given.program, ...started.args],
      env: { ...env, ...started.env },
      stdin: prompt,
      stopSignal: host.stopSignal,
      lingerSeconds: QUIET_AFTER_REPORT_SECONDS,
      stdout: output.stdout,
      stderr: output.stderr,
      async end(ending) {
        output.end();
        const result = observer.result(ending, server.hasStarted());
        const failure = server.failure();
        clearInterval(quiet);
        runFolder?.remove();
        if (failure) return resultOfFailure(failure, observer.denial);
        if (observer.denial) await explainReport(run, observer.denial).catch(() => run.notice(`${observer.denial}`));
        return result;
      },
    };
  } catch (error) {
    runFolder?.remove();
    // With this code the worker stops, since no other task would fare better.
    throw new MemorySyncError("usage", `${host.title} could not be started. ${messageOf(error)}`, {}, { cause: error });
  }
}

/** An agent that reported `blocked` may not have named the flag. */
async function explainReport({ call, claim }: Run, denial: string): Promise<void> {
  const { task_id } = claim.task;
  const { standing } = await call("task.attempt", { task_id, attempt: claim.attempt });
  if (standing === "blocked") await call("task.note", { task_id, message: denial });
}

function resultOfFailure(fields: Record<string, unknown>, denial: string | undefined): Result {
  if (denial) return { is: "blocked", message: `${denial}\n${fields.message ?? ""}`.trim() };
  return { is: "record", record: { name: "status_update", isNamed: true, value: fields, fields }, output: "" };
}

function readOutput({ onEvent, onStderr, transcript }: Started, observer: RunObserver, onOutput: () => void) {
  const stdout = new LineSplitter(
    (line) => attempt(() => onEvent(JSON.parse(line) as never)) || observer.printed(line),
  );
  const stderr = new LineSplitter((coloured) => {
    const line = stripVTControlCharacters(coloured);
    // Frames of a stack trace would push the cause out of a report.
    if (!/^\s+at /.test(line)) observer.printed(line);
    onStderr?.(line);
  });
  const follow =
    transcript && followFiles(transcript.files, (line) => attempt(() => transcript.onEntry(JSON.parse(line) as never)));
  const poll = follow && setInterval(() => attempt(follow), TRANSCRIPT_POLL_MS).unref();
  const feed = (lines: LineSplitter) => (text: string) => {
    onOutput();
    lines.write(text);
    return undefined;
  };
  return {
    stdout: feed(stdout),
    stderr: feed(stderr),
    end() {
      clearInterval(poll);
      stderr.end();
      stdout.end();
      if (follow) attempt(follow);
    },
  };
}

/** A host's next version may print another shape, or move a file. That must not bring the worker down. */
function attempt(read: () => void): boolean {
  try {
    read();
    return true;
  } catch {
    return false;
  }
}
