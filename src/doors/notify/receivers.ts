import { isWebhookUrl, type NotifyTarget } from "../../config/notify-settings.js";
import { MemorySyncError } from "../../errors.js";
import { Command } from "../worker/command.js";
import { DeliveryError, formatOf, post } from "./webhook.js";

const COMMAND_TIMEOUT_MS = 30_000;

export interface Receiver {
  /** For logs. */
  name: string;
  /** What it is known by in the store: a hash, which keeps its place when the list is reordered. */
  id: string;
  send(text: string, signal: AbortSignal): Promise<void>;
}

interface Surroundings {
  env: NodeJS.ProcessEnv;
  cwd: string | undefined;
}

const hashOf = (value: unknown) => process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify(value));

export function receiverOf(target: NotifyTarget, name: string, { env, cwd }: Surroundings): Receiver {
  const { command, url_env } = target;
  if (command) return { name, id: hashOf(command), send: (text, signal) => run(command, text, { env, cwd }, signal) };
  const address = url_env === undefined ? target.url : env[url_env];
  if (!isWebhookUrl(address)) {
    const problem = address ? "is not a URL that starts with http:// or https://" : "is not set";
    throw new MemorySyncError("usage", `${name} takes its URL from the variable ${url_env}, which ${problem}.`);
  }
  const url = new URL(address);
  return { name, id: hashOf(url), send: (text, signal) => post(url, target.format ?? formatOf(url), text, signal) };
}

async function run(argv: readonly string[], text: string, place: Surroundings, signal: AbortSignal): Promise<void> {
  const command = await Command.start({ ...place, argv: argv as [string], stdin: `${text}\n` }).catch((error) => {
    throw new DeliveryError(`its command could not be started: ${error.code}`);
  });
  command.child.stdout.resume();
  command.child.stderr.resume();
  const stop = () => void command.stop();
  const timer = setTimeout(stop, COMMAND_TIMEOUT_MS);
  signal.addEventListener("abort", stop);
  const exit = await command.ended;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  if (command.interrupted) throw new DeliveryError("its command did not end in time");
  if (exit.code !== 0) throw new DeliveryError(`its command ended with ${exit.signal ?? `code ${exit.code}`}`);
}
