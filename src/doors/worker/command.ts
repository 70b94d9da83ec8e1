// One run of the user's command, with everything that it starts.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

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
}

export class Command {
  /** Settles when the command has exited, nothing that it started is left, and its output has been read. */
  readonly ended: Promise<Exit>;
  private stopping: Promise<void> | undefined;
  private wasInterrupted = false;

  /** Rejects when the program cannot be started. */
  static async start({ argv: [program, ...args], env, stdin, cwd }: CommandLine): Promise<Command> {
    const child = spawn(program, args, { env, cwd, detached: hasGroups });
    await once(child, "spawn");
    // A command need not read its input.
    child.stdin.on("error", () => {}).end(stdin);
    return new Command(child);
  }

  private constructor(readonly child: ChildProcessWithoutNullStreams) {
    this.ended = this.supervise();
  }

  /** It was still running when it was told to stop, so its exit code says nothing about the task. */
  get interrupted(): boolean {
    return this.wasInterrupted;
  }

  get hasExited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  stop(): Promise<void> {
    this.wasInterrupted ||= !this.hasExited;
    this.stopping ??= this.endGroup();
    return this.stopping;
  }

  private async supervise(): Promise<Exit> {
    const { child } = this;
    const dismissGuard = hasGroups ? guardGroup(child.pid as number) : undefined;
    const closed = once(child, "close");
    const lastOutput = () => Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    const [code, signal] = await once(child, "exit");
    child.stdout.resume();
    await lastOutput();
    await this.stop();
    dismissGuard?.();
    // A process that left the group may hold the pipes open for ever.
    await lastOutput();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    return { code, signal };
  }

  private async endGroup(): Promise<void> {
    const deadline = performance.now() + GRACE_MS;
    for (let isAlive = this.signal("SIGTERM"); isAlive; isAlive = this.signal(0)) {
      if (performance.now() > deadline) return void this.signal("SIGKILL");
      await sleep(20);
    }
  }

  /** False when there is no process left to signal. */
  private signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return hasGroups ? process.kill(-(this.child.pid as number), signal) : this.child.kill(signal);
    } catch {
      return false;
    }
  }
}

/** Kills the group if this process dies first, or the command would go on working beside its successor. */
function guardGroup(group: number): () => void {
  const script = 'read -r dismissed || kill -s KILL -- "-$0"';
  const guard = spawn("/bin/sh", ["-c", script, `${group}`], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  // An image without a shell has no guard.
  guard.on("error", () => {}).unref();
  guard.stdin?.on("error", () => {});
  return () => guard.stdin?.end("\n");
}
