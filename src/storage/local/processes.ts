const fs = process.getBuiltinModule("node:fs");

let boot: string | undefined;
let scope: string | undefined;

function fromProc(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Changes when the machine restarts. Outside Linux it is estimated, and may also change when the clock is set. */
export function bootId(): string {
  boot ??=
    fromProc(() => fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8)) ??
    Math.round((Date.now() / 1000 - process.getBuiltinModule("node:os").uptime()) / 60).toString(36);
  return boot;
}

/** The same for processes that can look each other up by id, as those of two containers cannot. */
export function processScope(): string {
  scope ??= bootId() + (fromProc(() => fs.readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")) ?? "");
  return scope;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Undefined where the system does not say. A process that has ended keeps its id until its parent asks. */
export function stateOf(pid: number): "running" | "stopped" | "ended" | undefined {
  const letter = fromProc(() => fs.readFileSync(`/proc/${pid}/stat`, "latin1"))?.match(/.*\) (.)/s)?.[1];
  return letter === undefined ? undefined : "Tt".includes(letter) ? "stopped" : letter === "Z" ? "ended" : "running";
}

/** Whether this process has the file mapped, or one that had its name. Undefined where the system does not say. */
export function mappingOf(file: string): "current" | "deleted" | "none" | undefined {
  const maps = fromProc(() => fs.readFileSync("/proc/self/maps", "utf8"));
  if (maps === undefined) return undefined;
  return maps.includes(`${file} (deleted)`) ? "deleted" : maps.includes(`${file}\n`) ? "current" : "none";
}
