import { asMemorySyncError, exitCodeOf, MemorySyncError } from "../../errors.js";
import { loadOperation, operationNames } from "../../operations/lookup.js";
import { nearest } from "../../schemas/nearest.js";
import { VERSION } from "../../version.js";
import type { CommandList, Plan } from "./command.js";
import { commandFor } from "./commands/from-operation.js";
import { handWritten } from "./commands/list.js";
import { Invocation } from "./invocation.js";
import { globalFields, globalFlagsOf, isGlobal } from "./parse/global-flags.js";
import { buildInput } from "./parse/input.js";
import { collectFlags, fieldOf, shownWord, splitWords } from "./parse/words.js";
import { ReaderGone, type Terminal } from "./terminal.js";

/**
 * Runs one command line and resolves to its exit code. It never throws, ends the process or starts another,
 * so a host can offer the command inside its own. `more` adds commands.
 */
export async function runCommandLine(
  line: readonly string[],
  terminal: Terminal,
  more: CommandList = {},
): Promise<number> {
  // Until the line is understood, this one reports its mistakes.
  let invocation = new Invocation(terminal, { json: line.includes("--json") });
  try {
    const derived = operationNames.map((name) => [
      name,
      async () => ({ command: commandFor(name, await loadOperation(name)) }),
    ]);
    const plan = await planFor(line, { ...Object.fromEntries(derived), ...handWritten, ...more }, invocation.program);
    invocation = new Invocation(terminal, globalFlagsOf(plan.flags));
    const code = await plan.run(invocation);
    await invocation.close();
    return typeof code === "number" ? code : 0;
  } catch (error) {
    const code = await report(error, invocation);
    await invocation.close().catch(() => {});
    return code;
  }
}

async function report(thrown: unknown, invocation: Invocation): Promise<number> {
  if (thrown instanceof ReaderGone) return 0;
  const error = asMemorySyncError(thrown);
  try {
    if (invocation.flags.json) invocation.printJson({ error: error.toJSON() });
    else invocation.notice(error.message + (await nextSteps(error, invocation)));
    if (error.code === "not_found") invocation.noteMissingStore(invocation.flags.json ? "" : error.message);
  } catch {
    // With stdout gone or full, stderr and the exit code are left.
    invocation.notice(error.message);
  }
  return invocation.interrupted ?? exitCodeOf(error.code);
}

async function nextSteps({ details: { next = [] } }: MemorySyncError, invocation: Invocation): Promise<string> {
  if (next.length === 0) return "";
  const commandOf = await (await import("./render/next-steps.js")).commandsFor(invocation);
  return next.map((step) => `\n  Next: ${commandOf(step)}`).join("");
}

const printing = (text: string): Plan => ({ flags: new Map(), run: async (invocation) => invocation.print(text) });

async function planFor(line: readonly string[], commands: CommandList, program: string): Promise<Plan> {
  const words = splitWords(line, globalFields);
  const [first, second] = words.filter(({ flag }) => flag === undefined || !isGlobal(fieldOf(flag)));
  const wantsHelp = words.some(({ flag }) => flag === "--help");
  if (first?.flag === "--version") return printing(VERSION);
  if (first === undefined || first.flag !== undefined) {
    if (wantsHelp) return printing(await (await import("./help.js")).overview(commands, program));
    const { planOriginal } = await import("./original/plan.js");
    return planOriginal(line, program, (translated) => planFor(translated, commands, program));
  }
  if (first.value === "help") return planFor([...line.filter((_, at) => at !== first.at), "--help"], commands, program);

  const isGroup = Object.keys(commands).some((name) => name.startsWith(`${first.value}.`));
  const naming = isGroup && second && second.flag === undefined ? [first, second] : [first];
  const name = naming.map(({ value }) => value).join(".");
  if (isGroup && naming.length === 1) {
    const help = await (await import("./help.js")).overview(commands, program, name);
    if (wantsHelp) return printing(help);
    throw new MemorySyncError("usage", `Say which ${name} command.\n\n${help}`);
  }
  const load = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!load) throw unknownCommand(name, Object.keys(commands), program);
  const { command } = await load();
  if (wantsHelp) return printing((await import("./help.js")).commandHelp(name, command, program));

  const fields = { ...command.input.properties, ...globalFields };
  const own = splitWords(line, fields).filter((word) => !naming.some(({ at }) => at === word.at));
  const flags = collectFlags(own, fields, `${program} ${name.replaceAll(".", " ")} --help`);
  const bare = own.flatMap((word) => (word.flag === undefined ? [word.value] : []));
  return {
    flags,
    run: async (invocation) =>
      command.run(invocation, (await buildInput(command, flags, bare, invocation.terminal)) as never),
  };
}

function unknownCommand(name: string, names: string[], program: string): MemorySyncError {
  const groups = names.map((known) => known.split(".")[0] as string);
  const meant = names.find((known) => known.endsWith(`.${name}`)) ?? nearest(name, name.includes(".") ? names : groups);
  const hint = meant ? `Did you mean ${meant.replaceAll(".", " ")}?` : `${program} --help lists the commands.`;
  return new MemorySyncError("usage", `There is no command ${shownWord(name.replace(/(?<=^\w+)\./, " "))}. ${hint}`);
}
