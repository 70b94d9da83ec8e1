// Each host has its own way to strip or expand what it passes to a server. So none of them is trusted to pass on a
// task's id or a secret: those are in a private file, which is all that the host is told to run.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Argv } from "../../../config/fleet-settings.js";
import type { Run } from "../program.js";
import { ownCommand } from "./own-command.js";

/** What it takes to reach the store. */
const NEEDED = /^(MEMORY_SYNC_|PG|NODE_|XDG_)/;

export interface ToolServer {
  command: Argv;
  hasStarted(): boolean;
}

export function writeToolServer({ agent, claim, env }: Run, scratch: string): ToolServer {
  const [file, mark] = [join(scratch, "tools.cjs"), join(scratch, "started")];
  const [node, entry] = ownCommand();
  const pin = [`--task=${claim.task.task_id}`, `--attempt=${claim.attempt}`, ...(claim.review ? ["--review"] : [])];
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
  return { command: [node, file], hasStarted: () => existsSync(mark) };
}
