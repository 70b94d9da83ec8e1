import { setTimeout as sleep } from "node:timers/promises";
import { faultOf } from "./local-errors.js";
import { openLockFile } from "./lock-file.js";
import type { Database } from "./sqlite-binding.js";

/** How long one process keeps the turn while its calls overlap without a break. */
const TURN_MS = 25;
/** After this a call goes on without the turn. A holder that has given no sign of life for as long has been stopped. */
const LONGEST_WAIT_MS = 1000;
/**
 * For one call that waits; a process with several looks that much more often. Every look wakes a process, and a crowd
 * that looked often would take the processor from the holder.
 */
const LONGEST_PAUSE_MS = 100;
/** Turns end this long after the last sign of a rival, and stay off this long after a holder was found stopped. */
const QUIET_MS = 2000;

const fs = process.getBuiltinModule("node:fs");

/**
 * Lets one process at a time read, decide and commit, once processes have been seen to conflict. Racing for the first
 * task of a queue, all but one of them would start again. It only saves work: checks still guard every commit, so a
 * process that cannot have the turn goes on without it.
 */
export class Turn {
  private lock: Database | undefined;
  private users = 0;
  private waiters = 0;
  /** When this process took the turn; undefined while it does not have it. */
  private since: number | undefined;
  private taking: Promise<void> | undefined;
  private onEnd: (() => void) | undefined;
  private contendedUntil = 0;
  private offUntil = 0;
  private touchedAt = 0;

  constructor(private readonly file: string) {}

  get isContended(): boolean {
    return performance.now() < this.contendedUntil;
  }

  noteRival(): void {
    const now = performance.now();
    if (now >= this.offUntil) this.contendedUntil = now + QUIET_MS;
  }

  /** `leave` must follow. */
  async enter(): Promise<void> {
    const isFree =
      !this.taking && (this.since === undefined ? this.tryToTake() : performance.now() - this.since < TURN_MS);
    if (!isFree) {
      this.taking ??= this.wait().finally(() => (this.taking = undefined));
      this.waiters++;
      await this.taking;
      this.waiters--;
    }
    this.users++;
  }

  leave(): void {
    // At once, so that a caller who goes on to block its event loop holds up nobody.
    if (--this.users === 0) this.release();
  }

  close(): void {
    this.release();
    this.lock?.close();
    this.lock = undefined;
  }

  private release(): void {
    if (this.since !== undefined) this.lock?.exec("ROLLBACK");
    this.since = undefined;
    this.onEnd?.();
  }

  private async wait(): Promise<void> {
    const began = performance.now();
    if (this.since !== undefined) await new Promise<void>((resolve) => (this.onEnd = resolve));
    // The first pause is short, as it may be this process stepping aside for nobody.
    await sleep(1);
    while (!this.tryToTake()) {
      const waited = performance.now() - began;
      if (waited >= LONGEST_WAIT_MS) return this.hasStalled() ? this.switchOff() : undefined;
      await sleep(1 + (Math.random() * Math.min(waited, LONGEST_PAUSE_MS)) / this.waiters);
    }
  }

  private hasStalled(): boolean {
    const touched = fs.statSync(this.file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Math.abs(Date.now() - touched) > LONGEST_WAIT_MS / 2;
  }

  /** Shows those who wait that turns are still being taken. By path, since closing a descriptor would end the lock. */
  private touch(): void {
    const now = Date.now();
    if (Math.abs(now - this.touchedAt) < LONGEST_WAIT_MS / 10) return;
    this.touchedAt = now;
    fs.utimes(this.file, now / 1000, now / 1000, () => {});
  }

  /** Also true when there is no lock to be had, as on a read-only folder. */
  private tryToTake(): boolean {
    try {
      this.lock ??= openLockFile(this.file).database;
      this.lock.exec("BEGIN IMMEDIATE");
      this.since = performance.now();
      this.touch();
    } catch (error) {
      if (faultOf(error) !== "busy") this.switchOff();
      else {
        this.noteRival();
        return false;
      }
    }
    return true;
  }

  private switchOff(): void {
    this.contendedUntil = 0;
    this.offUntil = performance.now() + QUIET_MS;
  }
}
