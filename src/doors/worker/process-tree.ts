// Finds and ends all that a command started. A process can leave its group and its parent, but it keeps its
// environment, so each command gets a variable that marks it and its descendants.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { promisify } from "node:util";

/** The name is this process's own, so the programs of a worker that runs inside a task carry both marks. */
const MARK = `MEMORY_SYNC_RUN_${crypto.randomUUID().slice(0, 8).toUpperCase()}`;

const hasProc = process.platform === "linux";

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** Its variables, each ended by a NUL or a space. */
  environment: string;
}

const listIds = () => readdirSync("/proc").filter((name) => /^\d/.test(name));

function readProc(id: string, file: string): string {
  try {
    return readFileSync(`/proc/${id}/${file}`, "latin1");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

/** Live processes. One that has ended and waits to be reaped is not among them. */
export function listByProc(skipped?: Set<string>): ProcessRow[] {
  return listIds().flatMap((id) => {
    const stat = skipped?.has(id) ? "" : readProc(id, "stat");
    const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3);
    if (!state || state === "Z") return [];
    return { pid: Number(id), parent: Number(parent), group: Number(group), environment: readProc(id, "environ") };
  });
}

const PS = ["axeww", "-o", "pid=,ppid=,pgid=,stat=,command="];

/** The same where there is no /proc, as on macOS. */
export async function listByPs(): Promise<ProcessRow[]> {
  const { stdout } = await promisify(execFile)("ps", PS, { maxBuffer: 2 ** 28 });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ](.*)$/gm)].map(([, pid, parent, group, rest]) => {
    return { pid: Number(pid), parent: Number(parent), group: Number(group), environment: `${rest} ` };
  });
}

/** No process id comes round again this soon, so until then the ids that were there at the start are not ours. */
const NO_REUSE_MS = 2000;

let trees = 0;

export class ProcessTree {
  private readonly id = `${++trees}`;
  /** Goes into the command's environment. */
  readonly mark = { [MARK]: this.id };
  private readonly began = performance.now();
  private readonly older = hasProc ? new Set(listIds()) : undefined;
  private group: number | undefined;
  private members = new Set<number>();

  constructor() {
    guard ??= startGuard();
  }

  /** The command has started, as the leader of a group of its own. */
  plant(group: number): void {
    this.group = group;
    guarded.add(group);
    tellGuard();
  }

  /** False when there is no process left. A signal of 0 only asks. */
  async signal(signal: NodeJS.Signals | 0): Promise<boolean> {
    const isYoung = performance.now() - this.began < NO_REUSE_MS;
    const rows = hasProc ? listByProc(isYoung ? this.older : undefined) : await listByPs().catch(() => []);
    const marked = new RegExp(`${MARK}=${this.id}[\\0 ]`);
    const ours = new Set(
      rows.filter((row) => row.group === this.group || this.members.has(row.pid) || marked.test(row.environment)),
    );
    // A set's loop also visits what is added to it, so this reaches every generation.
    for (const { pid } of ours) for (const row of rows) if (row.parent === pid) ours.add(row);
    this.members = new Set([...ours].map(({ pid }) => pid));
    send(-(this.group as number), signal);
    const reached = [...ours].filter(({ pid, group }) => send(pid, group === this.group ? 0 : signal));
    return reached.length > 0;
  }

  release(): void {
    guarded.delete(this.group as number);
    tellGuard();
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

const guarded = new Set<number>();
let guard: ChildProcess | undefined;

const tellGuard = () => guard?.stdin?.write(`${[...guarded].join(" ")}\n`);

/** A shell that kills every command when this process dies, or they would go on working beside their successors. */
function startGuard(): ChildProcess {
  const marked = hasProc
    ? `grep -ls '${MARK}[=]' /proc/[0-9]*/environ | cut -d/ -f3`
    : `ps ${PS.join(" ")} | awk '/${MARK}[=]/ { print $1 }'`;
  const script = `while read -r line; do groups=$line; done
    for group in $groups; do kill -s KILL -- "-$group"; done
    for round in 1 2 3; do kill -s KILL $(${marked}) || break; done`;
  const shell = spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"], detached: true, cwd: "/" });
  // An image without a shell has no guard.
  shell.on("error", () => {}).unref();
  shell.on("exit", () => (guard = undefined));
  (shell.stdin as Socket | null)?.on("error", () => {}).unref();
  return shell;
}
