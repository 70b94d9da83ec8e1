// How a claim becomes a process, and what its output means. The plain command is one program, and each host is another.
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import type { Exit } from "./command.js";
import type { Claim } from "./held-task.js";
import type { PrintedRecord } from "./recognize-record.js";

export interface Program {
  /** A `usage` error ends the worker at no cost to the task, and an `unavailable` one rests it. Any other spends an attempt. */
  launch(run: Run): Launch | Promise<Launch>;
}

export interface Usage {
  tokens?: number;
  cost_usd?: number;
}

/** One claim, and what a program may ask of the worker while it runs. */
export interface Run {
  claim: Claim;
  agent: string;
  /** The worker's environment, with the task's variables. */
  env: NodeJS.ProcessEnv;
  /** Where the process starts. Undefined with no workspace: the worker's own folder. */
  folder: string | undefined;
  /** What the workspace has to say to the agent, for its prompt. */
  note: string | undefined;
  /** As the agent, and repeated while the store is unavailable. `limited` puts it under an agent's limits. */
  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: { limited?: boolean },
  ): Promise<OutputOf<Name>>;
  /** Adds to what `task.log` shows. The worker takes secrets out, also where one is cut between pieces of a stream. */
  log(text: string, stream?: "stdout" | "stderr"): void;
  /** A sign of life, which starts the stall limit again. */
  alive(): void;
  /** Adds what was used since the last call. The worker stops the process if that spends a budget. */
  spend(usage: Usage): Promise<void>;
  /** Ends the process, when its output has already said how the run ends. The result of `end` stands. */
  stop(): void;
  /** Tells whoever runs the worker. */
  notice(message: string): void;
}

export interface Launch {
  /** No shell reads them. */
  argv: readonly [string, ...string[]];
  env: NodeJS.ProcessEnv;
  stdin: string;
  /** What asks it to stop, in place of SIGTERM. */
  stopSignal?: NodeJS.Signals | undefined;
  /** Once it has reported through the tools, it is stopped after this long with no sign of life. */
  lingerSeconds?: number | undefined;
  /** Gets the text as it comes, cut anywhere. No more is read until a promise that it returns has settled. */
  stdout(text: string): undefined | Promise<void>;
  stderr(text: string): void;
  /**
   * Called once, when the process and all that it started have ended, or could not start. The result counts only if
   * the attempt is still held, so never after a report through the tools.
   */
  end(ending: Ending): Result | Promise<Result>;
}

export interface Ending extends Exit {
  /** The worker cut it short. Then `record`, `blocked`, `unavailable` and `unusable` count, unless the worker is stopping. */
  stopped: boolean;
}

export type Result =
  /** A final report, for the worker to send. */
  | { is: "record"; record: PrintedRecord; output: string }
  | { is: "completed" | "failed" | "pass" | "fail"; message: string }
  /** It needs a person, as for a denied tool. A review is handed back as for `error`. */
  | { is: "blocked"; message: string }
  /** It went wrong, or gave no report: an attempt is spent, and the task returns after a growing delay. */
  | { is: "error"; message: string }
  /** A rate limit or an outage: handed back at no cost, and the worker rests, for `restSeconds` if that is known. */
  | { is: "unavailable"; message: string; restSeconds?: number | undefined }
  /** Missing or signed out: handed back at no cost, and `work()` rejects with the message. */
  | { is: "unusable"; message: string };
