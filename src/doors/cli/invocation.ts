import type { FindOptions } from "../../config/find-store.js";
import { stringifyJson } from "../../json/stringify.js";
import type { Progress } from "../../memory/calls/call.js";
import type { Connection } from "../../operations/connection.js";
import { loadOperation } from "../../operations/lookup.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import { connect, type OpenOptions } from "../library/connect.js";
import type { CommandContext } from "./command-context.js";
import { describeMissingStore } from "./missing-store.js";
import type { GlobalFlags } from "./parse/global-flags.js";
import { ProgressLine } from "./render/progress.js";
import { exitCodes, render } from "./render/renderers.js";
import { safeJson, safeLines } from "./render/safe-text.js";
import type { Terminal } from "./terminal.js";

/** One run of one command: its flags, its store and its output. */
export class Invocation implements CommandContext {
  readonly agent: string | undefined;
  readonly program: string;
  private connection: Connection | undefined;
  private interruption: AbortSignal | undefined;
  private readonly progress: ProgressLine;

  constructor(
    readonly terminal: Terminal,
    readonly flags: GlobalFlags,
  ) {
    this.agent = flags.agent ?? (terminal.env.MEMORY_SYNC_AGENT || undefined);
    this.program = terminal.program ?? "memory-sync";
    this.progress = new ProgressLine(terminal.stderr);
  }

  /** What `connect` takes, from the flags. */
  get openOptions(): OpenOptions {
    const { path, url, config, backend, token } = this.flags;
    const { store = {}, env } = this.terminal;
    const base = (path ?? url ?? config) === undefined ? store : { path, url, config, clockOffset: store.clockOffset };
    return {
      ...base,
      ...(backend !== undefined && { backend }),
      token: token ?? base.token ?? (env.MEMORY_SYNC_TOKEN || undefined),
      onNotice: (message) => this.notice(message),
    } as OpenOptions;
  }

  /** What `findStore` takes. */
  get findOptions(): FindOptions {
    const { token: _token, onNotice: _onNotice, clockOffset: _clockOffset, ...where } = this.openOptions;
    return where;
  }

  /** Aborted by SIGINT, SIGTERM or SIGHUP. Until a command asks for it, those end the process at once. */
  get signal(): AbortSignal {
    this.interruption ??= this.terminal.interruption?.() ?? new AbortController().signal;
    return this.interruption;
  }

  /** The exit code that a shell expects after an interruption, if there was one. */
  get interrupted(): number | undefined {
    if (!this.interruption?.aborted) return undefined;
    const signal = this.interruption.reason?.signal;
    return signal === "SIGTERM" ? 143 : signal === "SIGHUP" ? 129 : 130;
  }

  /** The one connection, which is closed when the command ends. */
  async connect(): Promise<Connection> {
    this.connection ??= await connect(this.openOptions, this.terminal);
    return this.connection;
  }

  /** Where the store is, once connected, unless it is behind a server. */
  get location() {
    return this.connection?.engine?.store.location;
  }

  readonly onProgress = (progress: Progress): void => this.progress.show(progress);

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    agent = this.agent,
  ): Promise<OutputOf<Name>> {
    const connection = await this.connect();
    // Waits and moves between stores have something to put in order when they are stopped.
    const canStop = (await loadOperation(name)).local || (input as { wait?: unknown }).wait !== undefined;
    const options = { agent, signal: canStop ? this.signal : undefined, onProgress: this.onProgress };
    return connection.call(name, input, options).finally(() => this.progress.clear());
  }

  /** Calls an operation and prints its output. Resolves to the exit code. */
  async perform<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<number> {
    const output = await this.call(name, input);
    if (this.flags.json) this.printJson(output);
    else this.printRendered(await render(name, output, this));
    this.warnAbout(output);
    if (!/^(schema\.|validate|init|doctor|migrate)/.test(name)) this.noteMissingStore();
    return exitCodes[name]?.(output as never) ?? 0;
  }

  /** A line or several on stdout, with control characters shown as escapes. */
  print(text: string): void {
    this.progress.clear();
    this.terminal.stdout.write(`${safeLines(text)}\n`);
  }

  /** For text whose parts are already safe, and may be coloured. */
  printRendered(text: string): void {
    if (text !== "") this.terminal.stdout.write(`${text}\n`);
  }

  printJson(value: unknown): void {
    this.print(safeJson(stringifyJson(value)));
  }

  /** A line on stderr. */
  notice(message: string): void {
    this.progress.clear();
    this.terminal.stderr.write(`memory-sync: ${safeLines(message)}\n`);
  }

  /** Puts an output's warnings on stderr, and the reason why the fleet did not act on a record. */
  warnAbout(output: unknown): void {
    const { warnings, applied, reason, writes } = (output ?? {}) as Record<string, unknown>;
    if (Array.isArray(warnings)) for (const warning of warnings) this.notice(`warning: ${warning}`);
    if (applied === false) this.notice(`stored, but not applied: ${reason}`);
    if (Array.isArray(writes)) for (const write of writes) this.warnAbout(write);
  }

  /** `said` is a message that may already name the store. */
  noteMissingStore(said = ""): void {
    const engine = this.connection?.engine;
    const missing = engine && describeMissingStore(engine, this.terminal.cwd, said);
    if (missing) this.notice(missing);
  }

  async close(): Promise<void> {
    this.progress.clear();
    await this.connection?.close();
  }
}
