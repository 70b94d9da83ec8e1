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
import { mapTasks } from "../entries/task-entries.js";
import { delayKeys, indexKeys } from "../entries/task-index.js";
import { whyNotTheirs } from "../rules/availability.js";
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

/** How many delayed tasks are looked at for one of the agent's: first, and then if those were others'. */
const DELAYS_LOOKED_AT = [4, 200];

async function nextDue({ roster, store }: Engine, agent: string): Promise<string | undefined> {
  const names = await roster.namesOf(agent);
  const lanes = ["waiting", "review_later"].flatMap((lane) =>
    names.map((name) => indexKeys.range(lane, keyPart(name))),
  );
  const heads = await Promise.all(lanes.map((range) => store.scan({ ...range, limit: 1 })));
  if (heads.every(({ entries }) => entries.length === 0)) return undefined;
  for (const limit of DELAYS_LOOKED_AT) {
    const { entries, more } = await store.scan({ ...delayKeys.range(), limit });
    const isTheirs = await mapTasks(
      store,
      entries.map(({ value }) => JSON.parse(value)),
      (task, now) => task && !whyNotTheirs(task, { agent, names, now }),
    );
    const first = entries[isTheirs.indexOf(true)];
    if (first) return formatTime(timeOfEarliestFirst(delayKeys.partsOf(first.key)[0] as string));
    if (!more) break;
  }
  return undefined;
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
