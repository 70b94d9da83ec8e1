import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { findStore, isServerUrl, storesIn } from "../../../config/find-store.js";
import { mergeCommand } from "../../../config/fleet-settings.js";
import { invalid, MemorySyncError } from "../../../errors.js";
import { flag } from "../../../operations/operation.js";
import { explain } from "../../../schemas/explain.js";
import { connect } from "../../library/connect.js";
import { Approval, programsOf } from "../../up/approval.js";
import { LiveStatus } from "../../up/live-status.js";
import { type FleetOptions, runFleet, type Started } from "../../up/run-fleet.js";
import { defineCommand } from "../command.js";
import type { Invocation } from "../invocation.js";
import { describeAgentEvent } from "../render/agent-events.js";
import { indent, lines, table } from "../render/layout.js";
import { safeLine } from "../render/safe-text.js";
import { workerEnvironment } from "../worker-environment.js";

const input = {
  type: "object",
  properties: {
    port: { type: "integer", minimum: 0, maximum: 65_535, description: "The dashboard's (default 8080, if free)" },
    yes: flag("Run the config's programs without asking"),
  },
} as const;

export const command = defineCommand({
  summary: "Run the fleet in config.json: its workers, landing, the dashboard and notifications.",
  input,
  examples: ["up", "up --port 9000 --config fleet.json"],
  async run(invocation, given) {
    const issues = explain(input, given);
    if (issues.length > 0) throw invalid("The input to up is not valid", issues);
    const found = await findFleet(invocation);
    if (!(await isApproved(invocation, found, given.yes))) throw new MemorySyncError("usage", "Nothing was started.");

    const { terminal, flags, openOptions } = invocation;
    const { path, backend } = found.settings;
    const isNewStore = path !== undefined && backend === undefined && storesIn(path).length === 0;
    const connection = await connect({ ...openOptions, ...(isNewStore && { backend: "sqlite" }) }, terminal);
    const ending = new AbortController();
    const signal = AbortSignal.any([invocation.signal, ending.signal]);
    const stop = () => ending.abort();

    const status =
      terminal.stdout.isTTY && terminal.env.TERM !== "dumb" && !flags.json ? new LiveStatus(terminal) : undefined;
    let showing: Promise<void> | undefined;
    function say(print: () => void): void {
      try {
        if (status) status.above(print);
        else print();
      } catch {
        // With nobody to hear it, the fleet stops as it does for a signal, and strands no task.
        stop();
      }
    }
    const emit = (event: object, text: () => string) =>
      say(() => (flags.json ? invocation.printJson(event) : invocation.print(text())));
    const onStop = () => emit({ event: "stopping" }, () => "Stopping, and handing tasks back.");
    invocation.signal.addEventListener("abort", onStop);

    try {
      await runFleet(connection, {
        ...{ found, signal, port: given.port, env: await workerEnvironment(invocation) },
        onNotice: (message) => say(() => invocation.notice(message)),
        onStarted(started) {
          const merge = started.landing ? mergeCommand(found.settings.land) : null;
          const footer = lines(`Dashboard: ${started.url}`, merge && safeLine(`Take the result with: ${merge}`));
          emit({ event: "up", ...started, merge }, () => lines(describeStart(started, invocation.program), footer));
          showing = status
            ?.show(connection, `${footer}\nCtrl-C stops it, and hands its tasks back.`, signal)
            .catch(stop);
        },
        onEvent(event) {
          status?.note(event);
          emit(event, () => describeAgentEvent(event));
        },
      });
    } finally {
      stop();
      await showing;
      await connection.close();
    }
  },
});

async function findFleet(invocation: Invocation): Promise<FleetOptions["found"]> {
  const { program } = invocation;
  const { configFile, ...found } = await findStore(invocation.findOptions, invocation.terminal);
  if (configFile === null) {
    throw new MemorySyncError(
      "usage",
      `up needs a config.json that describes the fleet. Write one with: ${program} setup`,
    );
  }
  if (isServerUrl(found.settings.url)) {
    const advice = `Give it a path or a postgres:// URL. To work for a server, use: ${program} work`;
    throw new MemorySyncError("usage", `up is a server itself, so it needs the store. ${advice}`);
  }
  return { ...found, configFile };
}

/** With no terminal there is nobody to ask: whoever wrote the service or script has chosen to run it. */
async function isApproved({ terminal }: Invocation, { configFile, settings }: FleetOptions["found"], yes = false) {
  const programs = programsOf(settings);
  const stdin = terminal.stdin?.();
  if (programs.length === 0 || !(stdin instanceof Readable && "isTTY" in stdin && stdin.isTTY)) return true;
  const approval = new Approval(configFile, programs, terminal.env);
  const { standing } = approval;
  if (standing === "given") return true;
  if (!yes) {
    const heading = `${configFile} ${standing === "outdated" ? "has changed, and now runs" : "runs"} these, as you:`;
    terminal.stderr.write(`${safeLine(heading)}\n${indent(table(programs))}\nRun them? [y/N] `);
    const reader = createInterface({ input: stdin, terminal: false });
    const { value: answer = "" } = await reader[Symbol.asyncIterator]().next();
    reader.close();
    if (!/^\s*y(es)?\s*$/i.test(answer)) return false;
  }
  approval.give();
  return true;
}

const describeStart = ({ workers, landing }: Started, program: string): string =>
  lines(
    workers.length > 0
      ? `Workers: ${workers.join(", ")}`
      : `The config has no workers. Add some with: ${program} setup`,
    landing && `Work starts from ${landing.base}, and lands on ${landing.branch}.`,
  );
