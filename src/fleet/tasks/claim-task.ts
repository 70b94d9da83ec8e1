import { MemorySyncError } from "../../errors.js";
import { agentOf, type Call } from "../../memory/calls/call.js";
import { KeyQueue } from "../../memory/calls/key-queue.js";
import { replay, transact } from "../../memory/calls/transact.js";
import { waitFor } from "../../memory/calls/wait.js";
import { Refusal } from "../refusal.js";
import { changeTask } from "./change-task.js";
import { ClaimReservations } from "./claim-reservations.js";
import { readContext, type TaskContext } from "./context.js";
import { type TaskView, viewTask } from "./task-view.js";
import { claim, isExhausted, lapse } from "./transitions.js";

export interface Claim {
  task: TaskView;
  /** Name this in every report on the task. */
  attempt: number;
  /** True when what was claimed is the review: answer with an audit. */
  review: boolean;
  context: TaskContext;
}

export interface ClaimRequest {
  task_id?: string | undefined;
  lease?: number | undefined;
  wait?: number | undefined;
}

export async function claimTask(call: Call, { task_id, lease, wait = 0 }: ClaimRequest): Promise<Claim> {
  const leaseMs = lease === undefined ? undefined : Math.ceil(lease * 1000);
  let refusal: Refusal | undefined;
  const named = async (id: string) => {
    try {
      return await claimOne(call, id, leaseMs);
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === "forbidden") throw error;
      refusal = error;
      return undefined;
    }
  };
  const next = call.requestId === undefined ? claimNext : claimNextInTurn;
  const probe = () => (task_id === undefined ? next(call, leaseMs) : named(task_id));
  const claimed = await waitFor(call, wait, probe);
  if (claimed) return claimed;
  throw refusal ?? (await nothingToClaim(call, wait));
}

async function nothingToClaim(call: Call, wait: number): Promise<MemorySyncError> {
  const { roster } = call.engine;
  const agent = agentOf(call);
  if (!roster.knows(agent)) await roster.agents();
  let advice = wait > 0 ? "" : " Pass wait to wait for work.";
  if (!roster.knows(agent)) advice = ` That name ${roster.describeUnknown(agent)}`;
  return new MemorySyncError("not_found", `There is nothing for ${agent} to claim.${advice}`);
}

/** A repeat waits for the first request, which would otherwise seem to be a rival for the task. */
async function claimNextInTurn(call: Call, leaseMs: number | undefined): Promise<Claim | undefined> {
  const endTurn = await call.engine.service(KeyQueue).take(`\0${call.requestId}`);
  return claimNext(call, leaseMs).finally(endTurn);
}

async function claimNext(call: Call, leaseMs: number | undefined): Promise<Claim | undefined> {
  const desk = call.engine.service(ClaimReservations);
  // A task that is offered again right after refusing stays reserved, so that a damaged entry cannot block the queue.
  const passedOver: string[] = [];
  let refused: string | undefined;
  try {
    for (let refusals = 0; ; refusals++) {
      const id = await desk.reserve(agentOf(call));
      if (id === undefined) return (await replay<Claim>(call))?.result;
      try {
        return await claimOne(call, id, leaseMs);
      } catch (error) {
        // Another process got there first, or the task has just been failed for want of attempts.
        if (!(error instanceof Refusal)) throw error;
      } finally {
        if (id === refused) passedOver.push(id);
        else desk.free(id);
      }
      refused = id;
      call.signal?.throwIfAborted();
      if (refusals >= 3) await new Promise(setImmediate);
    }
  } finally {
    for (const id of passedOver) desk.free(id);
  }
}

async function claimOne(call: Call, id: string, leaseMs: number | undefined): Promise<Claim> {
  const target = { id, agent: agentOf(call) };
  let exhausted = false;
  try {
    const { result } = await transact(call, async (tx) => {
      let context: TaskContext | undefined;
      const task = await changeTask(call, tx, target, async (before, actor) => {
        exhausted = isExhausted(before, actor);
        const claimed = claim(before, actor, leaseMs);
        const read = await readContext(tx.store, claimed);
        context = read.context;
        if (read.revisions.length > 0) claimed.seen = read.revisions;
        return claimed;
      });
      const review = task.state === "in_review";
      return { task: viewTask(task, tx.now), attempt: task.attempt, review, context: context as TaskContext };
    });
    return result;
  } catch (error) {
    if (exhausted && error instanceof Refusal && error.code === "conflict") {
      // There is no daemon, so the claim that finds the last lease lapsed is what fails the task.
      await transact({ ...call, requestId: undefined }, (tx) =>
        changeTask(call, tx, target, (task, actor) => (isExhausted(task, actor) ? lapse(task, actor) : task)),
      );
    }
    throw error;
  }
}
