// What the fleet needs to know of a coding host. Each host's file has this and nothing else.
import type { Argv } from "../../../config/fleet-settings.js";
import type { Usage } from "../program.js";
import type { Trouble } from "./trouble.js";

/** The name under which a host knows the fleet's tools. */
export const SERVER = "memory-sync";
/** For a host on which a run cannot replace the user's own entry of that name, only switch it off. */
export const SECOND_SERVER = "memory-sync-task";

export interface Host {
  title: string;
  /** Its npm package. */
  package: string;
  /** What a person does about a host that is signed out. */
  signIn: string;
  reportsCost: boolean;
  /** It takes `@path` in a prompt as an order to attach that file. */
  attachesMentions: boolean;
  /** It runs the git commands that only read with no leave, having checked their flags. */
  readsGitUnasked?: boolean;
  /** The signal on which it prints what it has used before it exits, if that is not SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** The `args` that allow this much, and as little else as the host can. */
  allow(rights: Rights): string[];
  /** The prompt goes on stdin. */
  start(start: Start, observer: Observer): Started | Promise<Started>;
}

export interface Rights {
  edit?: boolean;
  /** Each with any further arguments. */
  commands?: readonly string[];
}

export interface Start {
  /** The host's executable. */
  program: string;
  /** The user's own arguments. */
  args: readonly string[];
  env: NodeJS.ProcessEnv;
  folder: string;
  /** A private folder that lasts as long as the run. */
  scratch: string;
  /** Starts the fleet's tools, and needs nothing from the environment. */
  server: Argv;
  /** This run's part of today's budget. */
  usdLeft: number | undefined;
}

export interface Started {
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Gets each JSON object on stdout. */
  onEvent(event: never): void;
  onStderr?(line: string): void;
  /** For a host that prints its usage only at the end: the files in which it keeps it meanwhile. */
  transcript?: { files(): string[]; onEntry(entry: never): void };
}

/** What a host's output can show. */
export interface Observer {
  /** The model is answering. */
  answered(): void;
  said(text: string): void;
  saidPart(text: string): void;
  called(tool: string, input: unknown): void;
  /** What one reply has used so far. */
  used(reply: string, usage: Usage): void;
  /** What the whole run has used so far. */
  usedInAll(usage: Usage): void;
  /** `allowing` is what `args` lacks. */
  denied(what: string, allowing: readonly string[]): void;
  /** A request failed, and the host will try again. */
  retrying(trouble: Trouble): void;
  failed(trouble: Trouble): void;
  /** The host has given its result, and has nothing left to do but exit. */
  finished(): void;
}
