// Each host has its own way to strip or expand what it passes to a server. So none of them is trusted to pass on a
// task's id or a secret: those are in a private file, which is all that the host is told to run.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Argv } from "../../../config/fleet-settings.js";
import type { Run } from "../program.js";
import { ownCommand } from "./own-command.js";
import { TOOLS_FILE } from "./run-folder.js";

/** What it takes to reach the store. */
const NEEDED = /^(MEMORY_SYNC_|PG|NODE_|XDG_)/;

export interface ToolServer {
  command: Argv;
  hasStarted(): boolean;
  /** The `failed` report that the tools kept back, if that was the agent's last. */
  failure(): Record<string, unknown> | undefined;
}

export function writeToolServer({ agent, claim, env }: Run, scratch: string): ToolServer {
  const [file, mark, failure] = [join(scratch, TOOLS_FILE), join(scratch, "started"), join(scratch, "failure.json")];
  const [node, entry] = ownCommand();
  const pin = [
    `--task=${claim.task.task_id}`,
    `--attempt=${claim.attempt}`,
    ...(claim.review ? ["--review"] : [`--failure-file=${failure}`]),
  ];
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED.test(name)));
  const literal = JSON.stringify;
  const lines = [
    `require("node:fs").writeFileSync(${literal(mark)}, "");`,
    `process.chdir(${literal(process.cwd())});`,
    `Object.assign(process.env, ${literal(variables)});`,
    `process.argv = ${literal([node, entry, "mcp", `--agent=${agent}`, ...pin])};`,
    `require(${literal(entry)});`,
  ];
  writeFileSync(file, lines.join("\n"), { mode: 0o600 });
  return {
    command: [node, file],
    hasStarted: () => existsSync(mark),
    failure: () => (existsSync(failure) ? JSON.parse(readFileSync(failure, "utf8")) : undefined),
  };
}
