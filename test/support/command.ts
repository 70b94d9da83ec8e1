import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { runCommandLine } from "../../src/doors/cli/run.js";
import { scratchFolder } from "./scratch.js";

export const commandPath = fileURLToPath(new URL("../../dist/cli/memory-sync.cjs", import.meta.url));

const withJson = (result) => Object.defineProperty(result, "json", { get: () => JSON.parse(result.stdout) });

/** The developer's own store and settings must not reach a test. */
function cleanEnvironment(home) {
  const kept = Object.entries(process.env).filter(([name]) => !/^(MEMORY_SYNC_|NODE_EXTRA_CA|FORCE_COLOR)/.test(name));
  return { ...Object.fromEntries(kept), HOME: home };
}

/**
 * Starts the built command. `ended` gives `{ code, signal, stdout, stderr, json }`, and `printed(pattern)` waits
 * until stdout or stderr matches. Its stdin stays open unless `stdin` is given.
 */
export function startCommand(line, { cwd = scratchFolder(), env = {}, stdin, node = process.execPath } = {}) {
  const child = spawn(node, [commandPath, ...line], { cwd, env: { ...cleanEnvironment(cwd), ...env } });
  const output = { stdout: "", stderr: "" };
  const waiters = new Set();
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      for (const look of waiters) look();
    });
  }
  child.stdin.on("error", () => {});
  if (stdin !== undefined) child.stdin.end(stdin);
  const ended = new Promise((resolve) =>
    child.on("close", (code, signal) => resolve(withJson({ code, signal, ...output }))),
  );
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const match = output.stdout.match(pattern) ?? output.stderr.match(pattern);
        if (match && waiters.delete(look)) resolve(match);
      };
      waiters.add(look);
      look();
      ended.then(({ stderr }) => reject(new Error(`The command ended without printing ${pattern}: ${stderr}`)));
    });
  return { child, output, ended, printed };
}

/** Runs the built command to its end, in a process of its own. */
export const runCommand = (line, options = {}) => startCommand(line, { stdin: "", ...options }).ended;

/** The same in this process, which is far cheaper. Of the commands in main.ts it has only `commands`. */
export async function runInProcess(
  line,
  { cwd = scratchFolder(), env = {}, stdin = "", tty, signal, onOutput, commands, ...rest } = {},
) {
  const result = { code: 0, stdout: "", stderr: "" };
  const output = (name) => ({
    isTTY: Boolean(tty),
    columns: tty?.columns,
    write(text) {
      result[name] += text;
      onOutput?.(result);
    },
  });
  result.code = await runCommandLine(
    line,
    {
      cwd,
      env,
      stdout: output("stdout"),
      stderr: output("stderr"),
      async *stdin() {
        if (typeof stdin === "string" || stdin instanceof Uint8Array) yield Buffer.from(stdin);
        else yield* stdin;
      },
      interruption: signal && (() => signal),
      ...rest,
    },
    commands,
  );
  return withJson(result);
}
