import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInProcess } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

export const fixture = (name) => JSON.parse(readFileSync(`test/fixtures/original/${name}`, "utf8"));

/** A folder to type commands in. `ok` also requires success and a silent stderr, and gives stdout. */
export function shell(options = {}) {
  const cwd = options.cwd ?? scratchFolder();
  const run = (...line) => runInProcess(line, { cwd, ...options });
  return {
    cwd,
    run,
    async ok(...line) {
      const { code, stdout, stderr } = await run(...line);
      if (code !== 0 || stderr !== "") throw new Error(`${line.join(" ")} exited ${code}: ${stdout}${stderr}`);
      return stdout;
    },
    json: async (...line) => (await run(...line, "--json")).json,
    save: (name, content) => writeFileSync(join(cwd, name), content),
    with: (more) => shell({ cwd, ...options, ...more }),
  };
}

/** A shell beside a copy of a store that memory_sync.py wrote, at the time of its recording. */
export function recordedShell(backend) {
  const expected = fixture(`${backend}-store/expected.json`);
  const offset = Date.parse(expected.live_as_of) - Date.now();
  const typed = shell({ store: { clockOffset: () => offset } });
  cpSync(`test/fixtures/original/${backend}-store/shared_memory`, join(typed.cwd, "shared_memory"), {
    recursive: true,
  });
  return { ...typed, expected };
}

/** The arguments that a real shell makes of a printed command, without the program's name. */
export function argumentsOf(command, env = {}) {
  const words = execFileSync("bash", ["--norc", "-c", `printf '%s\\0' ${command}`], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, ...env },
  });
  return words.split("\0").slice(1, -1);
}
