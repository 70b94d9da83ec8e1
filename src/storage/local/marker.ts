import { lockedError } from "./local-errors.js";
import { isAlive, processScope, stateOf } from "./processes.js";
import { shareWithFolder } from "./store-folder.js";

const fs = process.getBuiltinModule("node:fs");

export const MARK = "memory-sync ";

// The file is lines of fixed length: the high-water mark, the stamp, and then one slot for each writer.
const STAMP_AT = MARK.length + 17;
const SLOTS_AT = 128;
const SLOT_BYTES = 64;
/** In a slot, after the flag and its time. */
const NAME_AT = 12;
const FILE_BYTES = 4096;
const [RAISED, LOWERED] = [Buffer.from("+"), Buffer.from("-")];
const slots = Array.from({ length: (FILE_BYTES - SLOTS_AT) / SLOT_BYTES }, (_, n) => SLOTS_AT + n * SLOT_BYTES);

/** A flag this old is ignored unless its process is stopped. It was left by one that cannot be looked up. */
const EXPIRY_MS = 10_000;
/** A slot that has not been used for this long may be claimed by another writer. */
const IDLE_MS = 50;

export interface Holder {
  /** Undefined for a process of another container or machine. */
  pid: number | undefined;
  heldMs: number;
  state: ReturnType<typeof stateOf>;
}

/**
 * A small file beside a local store, which says who is writing and how far the store had got.
 *
 * The kernel's file locks are not enough: a process loses them whenever it closes any descriptor of the file, as it
 * does by copying the folder. So a writer first raises a flag in a slot of its own, and then goes on only if it
 * sees no other. Of two who do so together at least one sees the other. The kernel's lock is taken as well, and is
 * what remains when a flag has expired.
 *
 * Two can choose one slot. So the name and the flag are written apart, each followed by a look at the other, which
 * lets at most one of them through (Lamport's splitter).
 */
export class Marker {
  isHeld = false;
  private file: { descriptor: number; inode: number; name: string } | undefined;
  private readonly bytes = Buffer.alloc(FILE_BYTES);
  private readonly incoming = Buffer.alloc(FILE_BYTES);
  /** What was worked out from `bytes`, until they change. Every commit asks. */
  private known: { stamp?: string; isFree?: boolean; ownsSlot?: boolean } = {};
  private readonly flag = Buffer.alloc(NAME_AT);
  private readonly name = Buffer.alloc(SLOT_BYTES - NAME_AT);
  private slot = SLOTS_AT;
  private takenAt = 0;
  private renewal: NodeJS.Timeout | undefined;

  constructor(readonly path: string) {}

  /** Raises this writer's flag, making the file if need be, or throws `lockedError`. It never waits. */
  take(): void {
    this.file ??= this.open(fs.constants.O_CREAT);
    const now = Date.now();
    // Nobody claims a slot that was used just now.
    if (Math.abs(now - this.takenAt) > IDLE_MS / 10) {
      this.read();
      this.refuseIfHeld();
      if (!this.ownsSlot()) this.claimSlot(this.file.name, now);
    }
    if (now !== this.takenAt) this.flag.write(raisedAt(now), "latin1");
    this.write(this.flag, this.slot);
    this.isHeld = true;
    this.takenAt = now;
    try {
      this.read();
      // The flag may be the new owner's by now, so it is left for that one to lower, or to expire.
      if (!this.ownsSlot()) this.isHeld = false;
      this.refuseIfHeld();
      if (!this.isHeld) throw lockedError();
    } catch (error) {
      this.takenAt = 0;
      this.release();
      throw error;
    }
  }

  /** For a holder that may take longer than a flag lasts. */
  renewUntilReleased(): void {
    const renew = () => this.tryWrite(Buffer.from(raisedAt(Date.now())), this.slot);
    this.renewal ??= setInterval(renew, EXPIRY_MS / 10).unref();
  }

  release(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    if (this.renewal) clearInterval(this.renewal);
    this.renewal = undefined;
    this.tryWrite(LOWERED, this.slot);
  }

  /** Reads the file again. False if there is none, or this user cannot write it. */
  refresh(): boolean {
    try {
      this.file ??= this.open(0);
      this.read();
      return true;
    } catch {
      return false;
    }
  }

  /** False once the path names another file. A flag in this one then keeps nobody out. */
  isCurrent(): boolean {
    return !this.file || fs.statSync(this.path, { throwIfNoEntry: false })?.ino === this.file.inode;
  }

  /** The last revision that was saved here, or 0. Like `stamp` and `holder`, it is as of the last look. */
  get highWater(): number {
    return Number(this.bytes.toString("latin1", MARK.length, STAMP_AT)) || 0;
  }

  set highWater(revision: number) {
    this.tryWrite(Buffer.from(`${MARK}${String(revision).padStart(16, "0")}\n`), 0);
  }

  /** A short text of the backend's. */
  get stamp(): string {
    this.known.stamp ??= this.bytes[STAMP_AT] ? this.bytes.toString("latin1", STAMP_AT, SLOTS_AT).trimEnd() : "";
    return this.known.stamp;
  }

  set stamp(text: string) {
    this.tryWrite(Buffer.from(line(text, SLOTS_AT - STAMP_AT)), STAMP_AT);
    this.known = {};
  }

  /** Every other writer whose flag is raised. Those of processes that have ended are lowered for them. */
  holders(): Holder[] {
    const found: Holder[] = [];
    for (const slot of slots) {
      if (this.bytes[slot] !== RAISED[0] || (slot === this.slot && this.ownsSlot())) continue;
      const { time, pid, scope, inode } = this.fieldsOf(slot);
      const heldMs = Math.abs(Date.now() - time);
      const isVisible = scope === processScope() && pid > 0;
      const state = isVisible && heldMs > 20 ? stateOf(pid) : undefined;
      // A flag that names another file came here in a copy.
      const isVoid = inode !== tagOf(this.file?.inode ?? 0) || state === "ended" || (isVisible && !isAlive(pid));
      if (!isVoid) found.push({ pid: isVisible ? pid : undefined, heldMs, state });
      else if (this.isHeld) this.tryWrite(LOWERED, slot);
    }
    return found;
  }

  close(): void {
    this.release();
    if (this.file) fs.closeSync(this.file.descriptor);
    this.file = undefined;
    this.takenAt = 0;
    this.bytes.fill(0);
    this.known = {};
  }

  private refuseIfHeld(): void {
    if (this.known.isFree) return;
    const holder = this.holders().find(({ heldMs, state }) => heldMs < EXPIRY_MS || state === "stopped");
    if (holder) throw lockedError(holder.pid);
    this.known.isFree = true;
  }

  private ownsSlot(): boolean {
    const { name, slot } = this;
    this.known.ownsSlot ??= name[0] !== 0 && name.compare(this.bytes, slot + NAME_AT, slot + SLOT_BYTES) === 0;
    return this.known.ownsSlot;
  }

  /** At random, so that two who choose at the same moment mostly choose apart. */
  private claimSlot(name: string, now: number): void {
    const first = Math.floor(Math.random() * slots.length);
    const inTurn = [...slots.slice(first), ...slots.slice(0, first)];
    const idleFor = (ms: number) => inTurn.find((slot) => !(Math.abs(now - this.fieldsOf(slot).time) < ms));
    const slot = idleFor(EXPIRY_MS) ?? idleFor(IDLE_MS);
    if (slot === undefined) throw lockedError();
    // One that is raised already has expired, or its process has ended.
    const voidFlag = this.bytes[slot] === RAISED[0] ? this.fieldsOf(slot).time : undefined;
    this.slot = slot;
    this.name.write(line(name, SLOT_BYTES - NAME_AT), "latin1");
    this.write(this.name, slot + NAME_AT);
    this.known = {};
    this.read();
    const isTaken = this.bytes[slot] === RAISED[0] && !Object.is(this.fieldsOf(slot).time, voidFlag);
    if (!isTaken && this.ownsSlot()) return;
    this.name.fill(0);
    this.known = {};
    throw lockedError();
  }

  private fieldsOf(slot: number) {
    const [, time = "", pid, scope, inode] = this.bytes.toString("latin1", slot, slot + SLOT_BYTES).split(" ");
    return { time: Number.parseInt(time, 36), pid: Number(pid), scope, inode };
  }

  private open(create: number) {
    const descriptor = fs.openSync(this.path, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW | create);
    try {
      const { size, ino } = fs.fstatSync(descriptor);
      if (size === 0) {
        fs.writeSync(descriptor, MARK, 0);
        fs.ftruncateSync(descriptor, FILE_BYTES);
        shareWithFolder(this.path);
      }
      const unique = Math.random().toString(36).slice(2, 10);
      return { descriptor, inode: ino, name: `${process.pid} ${processScope()} ${tagOf(ino)} ${unique}` };
    } catch (error) {
      fs.closeSync(descriptor);
      throw error;
    }
  }

  private read(): void {
    const { incoming } = this;
    const length = fs.readSync(this.file?.descriptor as number, incoming, 0, FILE_BYTES, 0);
    if (length < FILE_BYTES) incoming.fill(0, length);
    if (incoming.equals(this.bytes)) return;
    this.bytes.set(incoming);
    this.known = {};
  }

  private write(bytes: Buffer, at: number): void {
    fs.writeSync(this.file?.descriptor as number, bytes, 0, bytes.length, at);
    this.bytes.set(bytes, at);
  }

  /** For what follows a commit, which has landed and must be acknowledged. */
  private tryWrite(bytes: Buffer, at: number): void {
    try {
      this.write(bytes, at);
    } catch {}
  }
}

const raisedAt = (time: number) => `+ ${time.toString(36).padStart(9, "0")} `;

const line = (text: string, length: number) => `${text.padEnd(length - 1).slice(0, length - 1)}\n`;
const tagOf = (inode: number) => inode.toString(36).slice(-8);

/** For `doctor`: a writer that keeps the others waiting and is not at work. */
export function stuckWriterIn(path: string): Holder | undefined {
  const marker = new Marker(path);
  const holders = marker.refresh() ? marker.holders() : [];
  marker.close();
  return holders.find(({ pid, state, heldMs }) => state === "stopped" || (pid && !state && heldMs > EXPIRY_MS));
}
