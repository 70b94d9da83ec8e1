import type { Surroundings } from "../../config/find-store.js";
import type { OpenOptions } from "../library/connect.js";

/** `process.stdout` is one. */
export interface Output {
  write(text: string): unknown;
  readonly isTTY?: boolean | undefined;
  readonly columns?: number | undefined;
}

/** All that a command line may touch, so that it runs the same in its own process, in a host's and in a test. */
export interface Terminal extends Surroundings {
  stdout: Output;
  stderr: Output;
  /** Asked for only when the line names `-`. */
  stdin?: (() => AsyncIterable<Uint8Array>) | undefined;
  /** Asked for only by commands that can stop midway. */
  interruption?: (() => AbortSignal) | undefined;
  /** The store and settings to use when no flag names another store. */
  store?: OpenOptions | undefined;
  /** The words that start this command, for help and printed commands (default `memory-sync`). */
  program?: string | undefined;
}

/** Thrown by an `Output` whose reader has gone, as `head` does. It ends the command quietly. */
export class ReaderGone extends Error {}
