import { fstatSync, writeSync } from "node:fs";
import { type Output, ReaderGone, type Terminal } from "./terminal.js";

/** Writes it all before returning: nothing is cut off at exit, and Node's streams, slow to load, are not needed. */
function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      else if (descriptor === 2) return;
      else throw code === "EPIPE" || code === "ECONNRESET" ? new ReaderGone() : error;
    }
  }
}

function outputOf(descriptor: 1 | 2, stream: () => NodeJS.WriteStream): Output {
  // A Windows console takes UTF-16, which only the stream writes.
  if (process.platform === "win32" && fstatSync(descriptor).isCharacterDevice()) return stream();
  return {
    write: (text) => writeAll(descriptor, text),
    get isTTY() {
      return fstatSync(descriptor).isCharacterDevice() && stream().isTTY;
    },
    get columns() {
      return this.isTTY ? stream().columns : undefined;
    },
  };
}

let interruption: AbortController | undefined;

/** The first signal asks the command to stop, and is the abort's `signal`. A second ends the process. */
function watchSignals(): AbortSignal {
  if (interruption) return interruption.signal;
  interruption = new AbortController();
  const stop = (signal: NodeJS.Signals) => {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    interruption?.abort(Object.assign(new Error(`Stopped by ${signal}.`), { name: "AbortError", signal }));
  };
  // A closing terminal sends SIGHUP twice, from the shell and from the system, so that one is never a second.
  process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop);
  return interruption.signal;
}

export const processTerminal = (): Terminal => ({
  cwd: process.cwd(),
  env: process.env,
  stdout: outputOf(1, () => process.stdout),
  stderr: outputOf(2, () => process.stderr),
  stdin: () => process.stdin,
  interruption: watchSignals,
});
