// Taking a task inside a transaction: by name, or the next one.
import type { Call } from "../../../memory/calls/call.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import * as out from "../../../schemas/output.js";
import { KeySpace, keyPart } from "../../../storage/key-space.js";
import { Refusal } from "../../refusal.js";
import { changeTask } from "../changes/change-task.js";
import { byTheClock, type ClockRule } from "../changes/due.js";
import { readHandover } from "../entries/handover.js";
import { loadTasks, taskKey } from "../entries/task-entries.js";
import { type IndexRow, indexKeys, indexRow } from "../entries/task-index.js";
import { claim, lapse, type Terms } from "../rules/attempts.js";
import { whyUnavailable } from "../rules/availability.js";
import { refuse } from "../rules/refusals.js";
import { hasLapsed, idOf, isLanding, type Task } from "../task.js";
import { TaskView, viewTask } from "../task-view.js";
import { ClaimReservations, type Reservation } from "./claim-reservations.js";
import { rankOf } from "./claimable.js";
import { readContext, TaskContext } from "./context.js";

export const Claim = out.object(
  {
    task: TaskView,
    attempt: out.noted(out.integer, "Name this in every report on the task"),
    review: out.noted(out.boolean, "What was claimed is the review: answer with an audit"),
    context: TaskContext,
  },
  "Claim",
);
export type Claim = out.Type<typeof Claim>;

/** The task that was last claimed for landing. */
const LANDING_KEY = new KeySpace("control").key("landing");

/** Two merges onto one branch would each pass a check that the other undoes. */
async function takeLandingTurn(tx: Transaction, task: Task): Promise<void> {
  const [last] = await tx.values([LANDING_KEY]);
  const [other] = last === undefined ? [] : await loadTasks(tx, [JSON.parse(last)]);
  if (other?.holder && isLanding(other) && idOf(other) !== idOf(task)) {
    throw refuse(task, "must wait, as another task is being landed.", { reason: "landing_busy" });
  }
  tx.writeQuietly(LANDING_KEY, JSON.stringify(idOf(task)));
}

export async function claimIn(call: Call, tx: Transaction, id: string, agent: string, terms: Terms): Promise<Claim> {
  let context: TaskContext | undefined;
  let hasNews = false;
  const task = await changeTask(call, tx, { id, agent, may: "claim" }, async (before, actor) => {
    const claimed = claim(before, actor, terms);
    if (isLanding(claimed)) await takeLandingTurn(tx, claimed);
    const read = await readContext(tx, claimed);
    context = read.context;
    if (read.revisions.length > 0) claimed.seen = read.revisions;
    hasNews = before.holder !== undefined || !before.v;
    return claimed;
  });
  // A takeover adds to the handover as it is saved.
  if (context && hasNews) context.handover = await readHandover(tx, task);
  return {
    task: viewTask(task, tx.now),
    attempt: task.attempt,
    review: task.state === "in_review",
    context: context as TaskContext,
  };
}

/** A lapsed task that nobody can take over is failed, sent to the operator, or left to wait. */
export const endSpentLease: ClockRule = (task, actor) =>
  hasLapsed(task, actor.now) && whyUnavailable(task, actor.now) ? lapse(task, actor) : task;

/** One call's search for its next task. It holds reservations until `end`, which comes after the commit. */
export class NextClaim {
  /** Milliseconds until time alone may bring a task, as of the last search. */
  wakeIn = Infinity;
  private readonly reservations: ClaimReservations;
  private readonly reserved: string[] = [];
  private first: Promise<Reservation> | undefined;
  private claimed: string | undefined;

  constructor(
    private readonly call: Call,
    private readonly agent: string,
  ) {
    this.reservations = call.engine.service(ClaimReservations);
  }

  /** Starts the search, which can then share its reads with whatever else the transaction does first. */
  begin(): void {
    // A transaction that starts again may not have got as far as `take`.
    if (this.first) return;
    // Its last choice met a conflict.
    if (this.claimed !== undefined) this.reservations.noteRival();
    this.claimed = undefined;
    this.freeAll();
    this.first = this.reservations.reserve(this.agent);
    this.first.catch(() => {});
  }

  /** Undefined when there is nothing that the agent may take. */
  async take(tx: Transaction, terms: Terms): Promise<Claim | undefined> {
    const { call, agent } = this;
    this.begin();
    const fresh = await this.madeReadyBy(tx);
    // A task that refuses stays reserved, so that the next search goes past it.
    for (let scanned: IndexRow | undefined; ; call.signal?.throwIfAborted()) {
      if (!scanned) {
        const { row, spent, wakeIn } = await (this.first ?? this.reservations.reserve(agent));
        this.first = undefined;
        if (row) this.reserved.push(row.id);
        scanned = row;
        this.wakeIn = wakeIn;
        if (spent.length > 0)
          await byTheClock(
            call,
            spent.filter((id) => tx.pending(taskKey(id)) === undefined),
            endSpentLease,
          );
      }
      const row = fresh[0] && (!scanned || rankOf(fresh[0]) < rankOf(scanned)) ? fresh.shift() : scanned;
      if (!row) return undefined;
      if (row === scanned) scanned = undefined;
      try {
        const claim = await claimIn(call, tx, row.id, agent, terms);
        this.claimed = row.id;
        return claim;
      } catch (error) {
        // Otherwise another process got there first.
        if (!(error instanceof Refusal)) throw error;
        if (error.details.reason === "paused" || error.details.reason === "budget") return undefined;
        this.reservations.noteRival();
      }
    }
  }

  async end(): Promise<void> {
    this.freeAll();
    const unused = this.first && (await this.first.catch(() => undefined));
    if (!unused?.row) return;
    // It was begun for a report that then failed, and other claims have passed over its task meanwhile.
    this.reservations.free(unused.row.id, false);
    this.call.engine.store.wakeUps.wake();
  }

  private freeAll(): void {
    for (const id of this.reserved.splice(0)) this.reservations.free(id, id === this.claimed);
  }

  /** What this transaction has itself queued for the agent, such as a dependant, which no scan can see yet. */
  private async madeReadyBy(tx: Transaction): Promise<IndexRow[]> {
    const rows: IndexRow[] = [];
    for (const { key, value } of tx.written) {
      const row = value !== null && indexKeys.has(key) ? indexRow({ key, value, revision: 0 }) : undefined;
      if (row?.lane === "ready" || row?.lane === "review") rows.push(row);
    }
    if (rows.length === 0) return rows;
    const names = (await this.call.engine.roster.namesOf(this.agent)).map(keyPart);
    return rows.filter(({ addressee }) => names.includes(addressee)).sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1));
  }
}
