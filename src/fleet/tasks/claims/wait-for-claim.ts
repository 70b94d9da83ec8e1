// The claim operation: waiting for a task, and saying why there is none.
import { type ErrorDetails, MemorySyncError } from "../../../errors.js";
import { agentOf, type Call } from "../../../memory/calls/call.js";
import type { Engine } from "../../../memory/calls/engine.js";
import { KeyQueue } from "../../../memory/calls/key-queue.js";
import { transact } from "../../../memory/calls/transact.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { waitFor } from "../../../memory/calls/wait.js";
import { didYouMean } from "../../../schemas/issues.js";
import { keyPart } from "../../../storage/key-space.js";
import { formatTime } from "../../../time/iso.js";
import { readStop } from "../../controls/stops.js";
import { quoted, Refusal } from "../../refusal.js";
import { timeOfEarliestFirst } from "../../sort-keys.js";
import { abridgeClaim } from "../changes/abridge.js";
import { byTheClock } from "../changes/due.js";
import { dueKeys } from "../entries/task-index.js";
import { describeStop, stepOn } from "../rules/refusals.js";
import { LANDING } from "../task.js";
import { type Claim, claimIn, endSpentLease, NextClaim } from "./claim-task.js";
import { heldBy } from "./held-tasks.js";

export interface ClaimRequest {
  task_id?: string | undefined;
  lease?: number | undefined;
  wait?: number | undefined;
  defer_submit?: boolean | undefined;
}

export async function claimTask(call: Call, { task_id, lease, wait = 0, defer_submit }: ClaimRequest): Promise<Claim> {
  const { engine, requestId } = call;
  const agent = agentOf(call);
  const terms = { leaseMs: lease === undefined ? undefined : Math.ceil(lease * 1000), deferSubmit: defer_submit };
  const commit = async (body: (tx: Transaction) => Promise<Claim | undefined>) =>
    (await transact(call, body, agent, abridgeClaim(call))).result;
  let refusal: Refusal | undefined;
  let alarm: NodeJS.Timeout | undefined;
  const wakeIn = (ms: number) => {
    clearTimeout(alarm);
    // Sooner than this no poll would look.
    if (wait > 0 && ms < 2000) alarm = setTimeout(engine.store.wakeUps.wake, ms + 1);
  };

  async function named(id: string): Promise<Claim | undefined> {
    try {
      return await commit((tx) => claimIn(call, tx, id, agent, terms));
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === "forbidden") throw error;
      refusal = error;
      const { reason, available_at } = error.details;
      if (reason === "attempts_used") await byTheClock(call, [id], endSpentLease);
      if (available_at && wait > 0) wakeIn(Date.parse(available_at) - (await engine.store.head()).now);
      return undefined;
    }
  }

  async function next(): Promise<Claim | undefined> {
    // A repeat waits for the first request, which would otherwise seem to be a rival for the task.
    const leaveQueue = requestId === undefined ? undefined : await engine.service(KeyQueue).take(`\0${requestId}`);
    const search = new NextClaim(call, agent);
    try {
      return await commit((tx) => search.take(tx, terms));
    } finally {
      void search.end();
      leaveQueue?.();
      wakeIn(search.wakeIn);
    }
  }

  try {
    const claimed = await waitFor(call, wait, task_id === undefined ? next : () => named(task_id));
    if (claimed) return claimed;
  } finally {
    clearTimeout(alarm);
  }
  if (refusal) throw refusal;
  const [why, details] = await whyNothing(call, agent, wait);
  throw new MemorySyncError("not_found", `There is nothing for ${agent} to claim.${why && ` ${why}`}`, details);
}

async function nextDue({ roster, store }: Engine, agent: string): Promise<string | undefined> {
  async function firstFor(name: string): Promise<number> {
    const range = dueKeys.range(keyPart(name));
    for await (const page of store.pages(range, 10)) {
      const first = page.find(({ value }) => !JSON.parse(value).includes(agent));
      if (first) return timeOfEarliestFirst(first.key.slice(range.start.length));
    }
    return Infinity;
  }
  const time = Math.min(...(await Promise.all((await roster.namesOf(agent)).map(firstFor))));
  return time === Infinity ? undefined : formatTime(time);
}

async function whyNothing({ engine }: Call, agent: string, wait: number): Promise<[string, ErrorDetails]> {
  const { roster } = engine;
  if (!roster.knows(agent)) await roster.agents();
  if (!roster.knows(agent) && agent !== LANDING) {
    const { text, suggestion } = roster.describeUnknown(agent);
    return [
      `That name ${text}${didYouMean(suggestion)}`,
      { reason: "unknown_agent", ...(suggestion && { suggestion }) },
    ];
  }
  const [stop, held, available_at] = await Promise.all([
    readStop(engine, agent),
    heldBy(engine, agent, 1),
    nextDue(engine, agent),
  ]);

  const [id] = held.ids;
  const reasons: [string, ErrorDetails][] = stop ? [describeStop(agent, stop)] : [];
  if (id !== undefined)
    reasons.push([`It already holds task ${quoted(id)}.`, { reason: "holding", next: [stepOn(id, "task.show")] }]);
  if (available_at) reasons.push([`Its next task is due at ${available_at}.`, { reason: "due_later", available_at }]);
  if (reasons.length === 0) return [wait > 0 ? "" : "Pass wait to wait for work.", { reason: "empty" }];
  return [
    reasons.map(([text]) => text).join(" "),
    Object.assign({}, ...reasons.map(([, details]) => details).reverse()),
  ];
}
