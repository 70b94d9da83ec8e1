// A whole fleet in one process: workers, the lander, the dashboard and the operator's notifications.
import { randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { dirname } from "node:path";
import type { FoundStore } from "../../config/find-store.js";
import { LANDING } from "../../config/fleet-settings.js";
import { hasCode, messageOf } from "../../errors.js";
import type { Connection } from "../../operations/connection.js";
import { type RunningServer, startServer } from "../http/server.js";
import { runOperatorDuties } from "../notify/operator-duties.js";
import { FleetRepository } from "../worker/git/fleet-repository.js";
import { withoutGitLocation } from "../worker/git/git.js";
import type { LandingEvent } from "../worker/git/lander.js";
import { OperatorNotices } from "../worker/git/operator-notices.js";
import { work } from "../worker/work.js";
import type { WorkEvent } from "../worker/work-options.js";
import type { AgentEvent } from "./agent-event.js";
import { checkPrograms, checkReviewBy } from "./check-settings.js";
import { beginInstance } from "./instance.js";
import { supervise } from "./supervise.js";
import { takeBack } from "./take-back.js";
import { type Worker, workersOf } from "./workers.js";

const DEFAULT_PORT = 8080;

export interface Started {
  /** The dashboard's address, with the secret that its API needs. */
  url: string;
  workers: string[];
  /** Undefined if nothing lands. */
  landing: { branch: string; base: string } | undefined;
}

export interface FleetOptions {
  found: FoundStore & { configFile: string };
  /** For the programs. */
  env: NodeJS.ProcessEnv;
  /** Undefined: 8080, or any free port if that is taken. */
  port: number | undefined;
  /** Stops the programs and hands their tasks back. */
  signal: AbortSignal;
  onStarted(started: Started): void;
  onEvent(event: AgentEvent): void;
  onNotice(message: string): void;
}

interface Fleet extends FleetOptions {
  connection: Connection;
  repository: FleetRepository;
  notices: OperatorNotices;
}

/** Resolves once the signal has aborted and everything has stopped. Nothing starts unless everything can. */
export async function runFleet(connection: Connection, options: FleetOptions): Promise<void> {
  const { found, env, onNotice } = options;
  const { settings } = found;
  const notices = new OperatorNotices(connection, onNotice);
  const repository = new FleetRepository(dirname(found.configFile), found, env, notices);
  const workers = await workersOf(settings, env, repository);
  await checkPrograms(settings, env);
  const lands = settings.land !== undefined || workers.some(({ workspace }) => workspace?.submits);
  const opened = lands ? await repository.open() : undefined;

  await connection.call("init", {});
  await checkReviewBy(settings, connection);
  const names = workers.map(({ agent }) => agent);
  const instance = beginInstance(settings, env, lands ? [...names, LANDING] : names);
  const ending = new AbortController();
  const signal = AbortSignal.any([options.signal, ending.signal]);
  setMaxListeners(0, signal);
  const fleet: Fleet = { ...options, signal, connection, repository, notices };
  let server: RunningServer | undefined;
  let duties: Promise<unknown> | undefined;
  let isClean = instance.orphaned.length === 0;
  try {
    const secret = randomBytes(24).toString("base64url");
    server = await serve(fleet, secret);
    duties = runOperatorDuties(connection, {
      notify: settings.notify ?? [],
      allowCommands: true,
      env,
      signal,
      log: onNotice,
    });
    const takenBack = await takeBack(connection, instance.orphaned, repository);
    if (takenBack > 0) onNotice(`The last run did not stop cleanly. Tasks taken back from it: ${takenBack}.`);
    if (opened) await repository.recover();

    const landing = opened && { branch: opened.landingBranch, base: opened.baseBranch };
    options.onStarted({ url: `${server.url}/#token=${secret}`, workers: names, landing });
    isClean = false;
    const parts = [...workers.map((worker) => runWorker(fleet, worker)), lands && runLanding(fleet)];
    const results = await Promise.allSettled([...parts, signal.aborted || once(signal, "abort")]);
    for (const result of results) if (result.status === "rejected") throw result.reason;
    isClean = true;
  } finally {
    ending.abort();
    await duties;
    await server?.close();
    instance.end(isClean);
  }
}

async function serve({ connection, port, onNotice: log }: Fleet, secret: string): Promise<RunningServer> {
  return startServer(connection, { port: port ?? DEFAULT_PORT, secret, log }).catch((error) => {
    if (port !== undefined || !hasCode(error, "unavailable")) throw error;
    return startServer(connection, { port: 0, secret, log });
  });
}

function runWorker(fleet: Fleet, worker: Worker): Promise<void> {
  const { connection, found, signal } = fleet;
  const hidden = found.settings.notify?.flatMap(({ url_env }) => (url_env ? [[url_env, undefined]] : [])) ?? [];
  const env = { ...withoutGitLocation(fleet.env), ...Object.fromEntries(hidden) };
  const place = { env, cwd: dirname(found.configFile), signal, concurrency: 1, once: false, wait: undefined };
  return runAgent(fleet, worker.agent, (reporting) => work(connection, { ...worker, ...place, ...reporting }));
}

const runLanding = (fleet: Fleet): Promise<void> =>
  runAgent(fleet, LANDING, (reporting) =>
    fleet.repository.land(fleet.connection, { ...reporting, signal: fleet.signal }),
  );

interface Reporting {
  onEvent(event: WorkEvent | LandingEvent): void;
  onNotice(message: string): void;
}

/** Restarts the agent when it crashes, and has the operator told until it next finishes a task. */
function runAgent(fleet: Fleet, agent: string, run: (reporting: Reporting) => Promise<unknown>): Promise<void> {
  const { connection, repository, notices, signal } = fleet;
  const cause = `stopped ${agent}`;
  const onNotice = (message: string) => fleet.onNotice(`${agent}: ${message}`);
  const onTrouble = (error: unknown) => onNotice(messageOf(error));
  const runOnce = (progress: () => void) =>
    run({
      onNotice,
      onEvent(event) {
        fleet.onEvent({ agent, ...event });
        if (!("outcome" in event) || event.outcome === "released") return;
        progress();
        notices.clear(cause).catch(onTrouble);
      },
    });
  return supervise(runOnce, {
    signal,
    async onCrash(message, seconds) {
      fleet.onEvent({ agent, event: "crashed", seconds, message });
      await notices.raise(cause, `${agent} cannot work`, message).catch(onTrouble);
      await takeBack(connection, [agent], repository).catch(onTrouble);
    },
  });
}
