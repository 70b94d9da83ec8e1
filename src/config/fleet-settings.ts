// The `workers` and `land` settings: what `memory-sync up` runs.
import type { Issue } from "../errors.js";
import { limits } from "../limits.js";
import { shellWords } from "../text/shell-words.js";
import { secondsOf } from "../time/duration.js";

export const HOST_NAMES = ["claude", "codex", "gemini", "opencode"] as const;

/** The agent that holds a task's last stage. */
export const LANDING = "landing";

export const DEFAULT_LANDING_BRANCH = "fleet/landed";

/** A program and its arguments. No shell reads them. */
export type Argv = readonly [string, ...string[]];

/** Seconds, or text such as "45m". */
export type Duration = number | string;

export interface WorkerSettings {
  host?: (typeof HOST_NAMES)[number];
  args?: readonly string[];
  instructions?: string;
  command?: Argv;
  verdict?: "record" | "exit-code";
  count?: number;
  worktree?: boolean;
  prepare?: Argv;
  timeout?: Duration;
  stall?: Duration;
  lease?: Duration;
}

export interface LandSettings {
  branch?: string;
  base?: string;
  prepare?: Argv;
  check?: Argv;
  timeout?: Duration;
}

export interface FleetSettings {
  workers?: Readonly<Record<string, WorkerSettings>> | undefined;
  land?: LandSettings | undefined;
}

const name = (description: string) => ({ type: "string", minLength: 1, description }) as const;
const argv = (description: string) => ({ type: "array", items: { type: "string" }, minItems: 1, description }) as const;
const duration = (description: string) => ({ type: ["number", "string"], description }) as const;

const worker = {
  type: "object",
  additionalProperties: false,
  properties: {
    host: { type: "string", enum: HOST_NAMES, description: "The coding agent to run on each task" },
    args: { type: "array", items: { type: "string" }, description: "More arguments for the host" },
    instructions: name("Added to the host's prompt"),
    command: argv("In place of a host: a program and its arguments"),
    verdict: { type: "string", enum: ["record", "exit-code"], description: "How a command gives a review's verdict" },
    count: { type: "integer", minimum: 1, maximum: 256, description: "How many work at once" },
    worktree: { type: "boolean", description: "Give each task a branch and a git worktree" },
    prepare: argv("Run in each new worktree, in place of land.prepare"),
    timeout: duration("The longest run"),
    stall: duration("The longest that a run may go with no output or report"),
    lease: duration("How long a task stays held if its worker dies"),
  },
} as const;

export const fleetProperties = {
  workers: { type: "object", additionalProperties: worker, description: "What up runs, by role" },
  land: {
    type: "object",
    additionalProperties: false,
    description: "How finished branches are merged",
    properties: {
      branch: name("The branch that work lands on"),
      base: name("The branch that begins it, and is merged into it"),
      prepare: argv("Run in each new worktree"),
      check: argv("Must pass before the branch moves"),
      timeout: duration("The longest that prepare or check may take"),
    },
  },
} as const;

/** `builder-1`, `builder-2` and so on. A lone worker has a number too, so that a new `count` renames nobody. */
export const workerNames = (role: string, { count = 1 }: WorkerSettings): string[] =>
  Array.from({ length: count }, (_, index) => `${role}-${index + 1}`);

/** What the user runs to take the fleet's work. */
export const mergeCommand = ({ branch = DEFAULT_LANDING_BRANCH }: LandSettings = {}): string =>
  shellWords(["git", "merge", branch]);

/** For a duration that `fleetIssues` has passed. */
export function toSeconds(duration: Duration): number;
export function toSeconds(duration: Duration | undefined): number | undefined;
export function toSeconds(duration: Duration | undefined): number | undefined {
  return typeof duration === "string" ? secondsOf(duration) : duration;
}

const RESERVED_ROLES = [LANDING, "operator", "human"];

const issue = (path: string, problem: string): Issue => ({ path, message: `${path} ${problem}` });

/** What the schema cannot say, for settings that fit it. */
export function fleetIssues({ workers = {}, land = {} }: FleetSettings): Issue[] {
  const issues = Object.keys(workers).flatMap((role) => workerIssues(role, workers));
  issues.push(...valueIssues("land", land));
  if (land.branch !== undefined && land.branch === land.base) {
    issues.push(issue("land.branch", "is the same as land.base, which the fleet never moves. Name a new branch."));
  }
  return issues;
}

function workerIssues(role: string, workers: Readonly<Record<string, WorkerSettings>>): Issue[] {
  const [path, settings] = [`workers.${role}`, workers[role] as WorkerSettings];
  const issues = valueIssues(path, settings);
  const refuse = (field: string, problem: string) => issues.push(issue(field ? `${path}.${field}` : path, problem));
  const namesake = Object.entries(workers).find(([other, each]) => workerNames(other, each).includes(role));
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,47}$/u.test(role)) {
    refuse("", 'is not a role\'s name. Use up to 48 letters, digits, ".", "_" and "-".');
  } else if (RESERVED_ROLES.includes(role)) refuse("", "has a name that the fleet uses itself. Choose another.");
  else if (namesake) refuse("", `has the name of one of the ${namesake[0]} workers. Choose another.`);

  if (settings.host && settings.command) refuse("", "has both host and command. Keep one of them.");
  else if (settings.host) {
    if (settings.verdict) refuse("verdict", "is for a command; a host reports through its tools. Leave it out.");
  } else if (settings.command) {
    if (settings.args) refuse("args", "is for a host. Put these in command.");
    if (settings.instructions) refuse("instructions", "is for a host, and a command would not see it. Leave it out.");
  } else refuse("", `needs a host (${HOST_NAMES.join(", ")}) or a command.`);
  if (settings.prepare && !settings.worktree) refuse("prepare", 'runs in a new worktree. Add "worktree": true.');
  return issues;
}

function valueIssues(path: string, settings: WorkerSettings & LandSettings): Issue[] {
  const issues: Issue[] = [];
  for (const field of ["timeout", "stall", "lease"] as const) {
    const seconds = toSeconds(settings[field] ?? 1) ?? 0;
    if (seconds > 0 && seconds <= limits.durationSeconds) continue;
    const problem = `must be seconds above 0, or a duration such as "90s" or "2h", not ${JSON.stringify(settings[field])}.`;
    issues.push(issue(`${path}.${field}`, problem));
  }
  for (const field of ["command", "prepare", "check"] as const) {
    if (settings[field]?.[0] === "") issues.push(issue(`${path}.${field}`, "must start with a program's name."));
  }
  return issues;
}
