// One run of the user's command, with everything that it starts.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { backOff } from "../../time/back-off.js";
import { ProcessTree } from "./process-tree.js";

/** Between TERM and KILL. It leaves time to hand the task back within the 10 s that container runtimes allow. */
export const GRACE_MS = 5000;
/** How long output may go on arriving once the command has exited. */
const LAST_OUTPUT_MS = 1000;

const hasGroups = process.platform !== "win32";

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface CommandLine {
  argv: readonly [string, ...string[]];
  env: NodeJS.ProcessEnv;
  stdin: string;
  cwd?: string | undefined;
  /** What asks it to stop, in place of SIGTERM. */
  stopSignal?: NodeJS.Signals | undefined;
}

export class Command {
  /** Settles when the command has exited, nothing that it started is left, and its output has been read. */
  readonly ended: Promise<Exit>;
  private stopping: Promise<void> | undefined;
  private wasInterrupted = false;

  /** Rejects when the program cannot be started. */
  static async start({
    argv: [program, ...args],
    env,
    stdin,
    cwd,
    stopSignal = "SIGTERM",
  }: CommandLine): Promise<Command> {
    const tree = hasGroups ? new ProcessTree() : undefined;
    const child = spawn(program, args, { env: { ...env, ...tree?.mark }, cwd, detached: hasGroups });
    await once(child, "spawn");
    tree?.plant(child.pid as number);
    // A command need not read its input.
    child.stdin.on("error", () => {}).end(stdin);
    return new Command(child, tree, stopSignal);
  }

  private constructor(
    readonly child: ChildProcessWithoutNullStreams,
    private readonly tree: ProcessTree | undefined,
    private readonly stopSignal: NodeJS.Signals,
  ) {
    this.ended = this.supervise();
  }

  /** It was still running when it was told to stop, so its exit code says nothing about the task. */
  get interrupted(): boolean {
    return this.wasInterrupted;
  }

  get hasExited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  stop(graceMs = GRACE_MS): Promise<void> {
    this.wasInterrupted ||= !this.hasExited;
    this.stopping ??= this.endAll(graceMs);
    return this.stopping;
  }

  private async supervise(): Promise<Exit> {
    const { child } = this;
    const closed = once(child, "close");
    const lastOutput = () => Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    const [code, signal] = await once(child, "exit");
    child.stdout.resume();
    await lastOutput();
    await this.stop();
    this.tree?.release();
    // A process that is out of reach, such as another user's, may hold the pipes open for ever.
    await lastOutput();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    return { code, signal };
  }

  private async endAll(graceMs: number): Promise<void> {
    const { tree } = this;
    if (!tree) return void this.child.kill();
    const deadline = performance.now() + graceMs;
    if (this.stopSignal !== "SIGTERM" && this.child.kill(this.stopSignal)) {
      // A shell's background jobs ignore SIGINT, so what is left still gets SIGTERM.
      await Promise.race([once(this.child, "exit"), sleep(graceMs / 2, undefined, { ref: false })]);
    }
    let isAlive = await tree.signal("SIGTERM");
    // KILL goes out more than once, since a process may start another just before it dies.
    for (let looks = 1; isAlive && performance.now() < deadline + 1000; looks++) {
      await backOff(looks, { firstMs: 10, longestMs: 200 });
      isAlive = await tree.signal(performance.now() > deadline ? "SIGKILL" : 0);
    }
  }
}
