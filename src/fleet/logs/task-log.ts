import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { agentOf, type Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import { waitFor } from "../../memory/calls/wait.js";
import * as out from "../../schemas/output.js";
import type { Store } from "../../storage/store.js";
import { noSuchTask, readTasks, readTimeline } from "../tasks/entries/task-entries.js";
import type { Task } from "../tasks/task.js";
import { logKey, logsOf, parseLog, saveLog, takeSlot } from "./log-entries.js";

export const TaskLog = out.object(
  {
    task_id: out.string,
    attempt: out.noted(out.integer, "0 for a task that has never been claimed"),
    agent: out.noted(out.nullable(out.string), "Who wrote it; null when there is no log"),
    text: out.string,
    omitted: out.noted(out.integer, "Characters before text that are no longer kept"),
    cursor: out.noted(out.integer, "Pass it as after, with the attempt, to go on from here"),
    live: out.noted(out.boolean, "More may come"),
  },
  "TaskLog",
);
export type TaskLog = out.Type<typeof TaskLog>;

/** A program may go on printing after its report, so an open log counts as live for this long after its last line. */
const LINGER_MS = 10_000;

interface LogQuery {
  task_id: string;
  attempt?: number | undefined;
  after?: number | undefined;
  wait?: number | undefined;
}

export async function readLog(call: Call, query: LogQuery): Promise<TaskLog> {
  if (query.after !== undefined && query.attempt === undefined) {
    throw new MemorySyncError("usage", "after is a place in one attempt's log, so give the attempt too.");
  }
  const look = () => lookAtLog(call.engine.store, query);
  const news = await waitFor(call, query.wait ?? 0, async () => {
    const log = await look();
    return log.text !== "" || !log.live ? log : undefined;
  });
  return news ?? look();
}

async function lookAtLog(store: Store, { task_id, attempt: named, after = 0 }: LogQuery): Promise<TaskLog> {
  const { task, now } = await readTask(store, task_id);
  if (named !== undefined && named > task.attempt) {
    throw new MemorySyncError("not_found", `There is no attempt ${named}: the task has had ${task.attempt}.`);
  }
  const isHeld = task.holder !== undefined;
  const wanted = named ?? (isHeld ? task.attempt : undefined);
  const { entries } = await (wanted === undefined
    ? store.scan({ ...logsOf(task_id), limit: 1, reverse: true })
    : store.get([logKey(task_id, wanted)]));
  const log = parseLog(entries[0]?.value, task.created);
  const attempt = log?.attempt ?? wanted ?? task.attempt;
  const { text = "", length = 0, agent = null } = log ?? {};
  const dropped = length - text.length;
  const isRunning = isHeld && attempt === task.attempt && task.state !== "blocked";
  return {
    ...{ task_id, attempt, agent },
    text: text.slice(Math.max(0, after - dropped)).toWellFormed(),
    omitted: Math.max(0, dropped - after),
    cursor: length,
    live: !log?.ended && (isRunning || (log !== undefined && now - log.updated < LINGER_MS)),
  };
}

interface Output {
  task_id: string;
  attempt: number;
  text: string;
  omitted?: number | undefined;
  end?: boolean | undefined;
}

export async function appendToLog(call: Call, { task_id, attempt, text, omitted = 0, end = false }: Output) {
  const agent = agentOf(call);
  const { store } = call.engine;
  // Outside the transaction: who made an attempt never changes, and a report must not make this start again.
  const { task } = await readTask(store, task_id);
  if (!(await wasClaimedBy(store, task, attempt, agent))) {
    throw new MemorySyncError("forbidden", `Only the agent that claimed attempt ${attempt} writes its log.`);
  }
  const key = logKey(task_id, attempt);
  const { result } = await transact(call, async (tx) => {
    const before = parseLog((await tx.values([key]))[0], task.created);
    if (!before) await takeSlot(tx, key);
    const kept = ((omitted > 0 ? "" : (before?.text ?? "")) + text).slice(-limits.taskLog.characters).toWellFormed();
    const length = Math.min((before?.length ?? 0) + omitted + text.length, Number.MAX_SAFE_INTEGER);
    saveLog(tx, key, { attempt, agent, created: task.created, updated: tx.now, length, text: kept, ended: end });
    return { cursor: length };
  });
  return result;
}

async function readTask(store: Store, id: string): Promise<{ task: Task; now: number }> {
  const { tasks, now } = await readTasks(store, [id]);
  if (!tasks[0]) throw noSuchTask(id);
  return { task: tasks[0], now };
}

const CLAIMS = ["claimed", "review_claimed", "taken_over"];

async function wasClaimedBy(store: Store, task: Task, attempt: number, agent: string): Promise<boolean> {
  if (task.attempt === attempt && task.holder === agent) return true;
  const timeline = await readTimeline(store, task);
  return timeline.some((event) => event.attempt === attempt && event.agent === agent && CLAIMS.includes(event.event));
}
