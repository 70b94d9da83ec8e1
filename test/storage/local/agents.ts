import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../support/scratch.js";

const library = pathToFileURL(resolve("dist/library/index.js")).href;

export const localBackends = ["file", "sqlite"];
export const newStore = (backend) => ({ path: `${scratchFolder()}/store`, backend });

/**
 * A process with the built library open. `run(code)` evaluates the body of an async function there, with `fs`,
 * `options`, `memory`, `agent`, `openMemory` and `notices` in scope. A failure comes back as `{ code, message }`.
 */
export function startAgent(options) {
  const program = `
    import fs from "node:fs";
    import { createInterface } from "node:readline";
    import { openMemory } from ${JSON.stringify(library)};
    const [options, notices] = [${JSON.stringify(options)}, []];
    const memory = await openMemory({ ...options, onNotice: (notice) => notices.push(notice) });
    const agent = memory.as("builder");
    for await (const line of createInterface({ input: process.stdin })) {
      const result = await eval("(async () => {" + JSON.parse(line) + "})()").catch(({ code, message }) => ({ code, message }));
      console.log(JSON.stringify(result ?? null));
    }`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program], { stdio: ["pipe", "pipe", "inherit"] });
  const ended = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const run = async (code) => {
    child.stdin.write(`${JSON.stringify(code)}\n`);
    const { value } = await answers.next();
    if (value === undefined) throw new Error(`The process ended: ${await ended}`);
    return JSON.parse(value);
  };
  return {
    child,
    ended,
    run,
    call: (name, input = {}) => run(`return agent.${name}(${JSON.stringify(input)})`),
    /** Ends it without closing the store. */
    exit: () => child.stdin.end() && ended,
  };
}

/** Does `work` as one command would, with a store that is opened for it and closed afterwards. */
export async function inAnotherProcess(options, work) {
  const agent = startAgent(options);
  const result = await agent.run(`try { ${work} } finally { await memory.close(); }`);
  await agent.exit();
  return result;
}
