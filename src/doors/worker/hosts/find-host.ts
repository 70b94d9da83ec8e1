import { resolve } from "node:path";
import which from "which";
import { MemorySyncError } from "../../../errors.js";
import { type HostName, hosts } from "./list.js";

export const findHost = (name: HostName, env: NodeJS.ProcessEnv): Promise<string | null> =>
  which(name, { path: env.PATH, nothrow: true });

export async function requireHost(name: HostName, env: NodeJS.ProcessEnv): Promise<string> {
  const program = await findHost(name, env);
  if (program) return resolve(program);
  const { title, package: npmName } = hosts[name];
  const message = `${title} is not installed: there is no ${name} on the PATH. Install it with "npm install -g ${npmName}".`;
  throw new MemorySyncError("usage", message);
}
