import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { build } from "rolldown";
import { onTestFinished } from "vitest";
import { shared } from "../../../scripts/bundling.mjs";
import { scratchFolder } from "../../support/scratch.js";

let bundle: Promise<string>;

// `dist/` offers no way to the backend alone, so the children get a bundle of their own.
export async function bundled(input) {
  const folder = scratchFolder();
  const file = join(folder, "child.mjs");
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  await build({ ...shared, input, output: { file, format: "esm", codeSplitting: false } });
  return file;
}

/** A real process that does what `child.ts` offers. `through` is a command to start it under. */
export async function startChild(folder, { through = [] } = {}) {
  bundle ??= bundled("test/storage/sqlite/child.ts");
  const [command, ...words] = [...through, process.execPath, await bundle, folder];
  const child = spawn(command, words);
  const ended = once(child, "close");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let stderr = "";
  child.stderr.on("data", (text) => {
    stderr += text;
  });
  const kill = () => child.kill("SIGKILL") && ended;
  onTestFinished(async () => void (await kill()));
  const next = async () => {
    const { value } = await lines.next();
    if (stderr) throw new Error(stderr);
    return value && JSON.parse(value);
  };
  await next();
  return {
    kill,
    next,
    ask(action, ...inputs) {
      child.stdin.write(`${JSON.stringify([action, ...inputs])}\n`);
      return next();
    },
  };
}

export const startChildren = (count, folder) => Promise.all(Array.from({ length: count }, () => startChild(folder)));
