// Runs `prepare` or `check`. They run code that agents wrote, so they get no secret of the fleet's or of a host's.
import { stripVTControlCharacters } from "node:util";
import type { Argv } from "../../../config/fleet-settings.js";
import { messageOf } from "../../../errors.js";
import { limits } from "../../../limits.js";
import { shellWords } from "../../../text/shell-words.js";
import { Command } from "../command.js";
import { Secrets } from "../secrets.js";
import { Tail } from "../tail.js";

export const DEFAULT_TIMEOUT_SECONDS = 1800;

const SECRET_NAMES = [
  /^(MEMORY_SYNC|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENCODE)_/,
  /_API_KEY$/,
  /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)$/,
  /^(GOOGLE_APPLICATION_CREDENTIALS|PGPASSWORD)$/,
];

export interface ProjectCommandOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Seconds. */
  timeout: number | undefined;
  signal: AbortSignal;
  log(text: string): void;
}

/** Undefined if it passed; otherwise what went wrong, with the end of its output. Rejects when `signal` aborts. */
export async function failureOf(argv: Argv, options: ProjectCommandOptions): Promise<string | undefined> {
  const { cwd, signal, timeout = DEFAULT_TIMEOUT_SECONDS } = options;
  const shown = shellWords(argv);
  const harmless = Object.entries(options.env).filter(([name]) => !SECRET_NAMES.some((secret) => secret.test(name)));
  signal.throwIfAborted();
  options.log(`$ ${shown}\n`);
  let command: Command;
  try {
    command = await Command.start({ argv, cwd, env: { ...Object.fromEntries(harmless), PWD: cwd }, stdin: "" });
  } catch (error) {
    return `${shown} could not be started: ${messageOf(error)}`;
  }
  const output = new Tail(limits.workerOutput.check);
  for (const stream of [command.child.stdout, command.child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      const plain = stripVTControlCharacters(text);
      output.add(plain);
      options.log(plain);
    });
  }
  const stop = () => void command.stop();
  const timer = setTimeout(stop, Math.min(timeout * 1000, 2 ** 31 - 1));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const exit = await command.ended;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  signal.throwIfAborted();
  if (exit.code === 0 && !command.interrupted) return undefined;
  const tail = new Secrets(options.env).hide(`${output}`);
  const ending = exit.code === null ? `was killed by ${exit.signal}` : `exited with code ${exit.code}`;
  return `${shown} ${command.interrupted ? `did not finish in ${timeout} s` : ending}.\n${tail}`.trimEnd();
}
