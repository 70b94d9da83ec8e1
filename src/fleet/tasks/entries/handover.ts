// A task's story for whoever claims it next: notes, questions and answers, and how each earlier attempt ended.
// It is an entry of its own, so that no number of progress reports can bury it or slow a claim.

import { parseJson } from "../../../json/parse.js";
import { stringifyJson } from "../../../json/stringify.js";
import { limits } from "../../../limits.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import * as out from "../../../schemas/output.js";
import type { Store } from "../../../storage/store.js";
import { formatTime } from "../../../time/iso.js";
import { shortened } from "../../refusal.js";
import { FLEET } from "../rules/step.js";
import { idOf, type Task } from "../task.js";
import type { TaskEvent } from "../task-event.js";
import { readTimeline, storyKey } from "./task-entries.js";

const kinds = [
  ...(["note", "question", "answer", "edit", "audit", "conflict", "submitted", "waiting"] as const),
  ...(["lapsed", "released", "failed", "cancelled", "omitted"] as const),
];

export const HandoverItem = out.object(
  {
    kind: out.noted(out.literal(...kinds), "omitted stands for earlier items, which the timeline still has"),
    agent: out.string,
    attempt: out.optional(out.integer),
    timestamp: out.time,
    message: out.string,
    last_report: out.optional(out.noted(out.string, "What the holder last said before its attempt ended")),
    artifacts: out.optional(out.strings),
  },
  "HandoverItem",
);
export type HandoverItem = out.Type<typeof HandoverItem>;

function tell({
  event,
  message = "",
  blockers = [],
  audit,
  new: changed,
}: TaskEvent): [HandoverItem["kind"], string] | undefined {
  switch (event) {
    case "blocked":
      return ["question", [message, ...blockers].join("\n").trim()];
    case "answered":
      return ["answer", message];
    case "attempt_failed":
      return ["failed", message];
    case "edited":
      return ["edit", `Changed ${Object.keys(changed ?? {}).join(", ")}.`];
    case "audit":
      return audit?.findings?.length || audit?.verdict === "fail"
        ? [event, `${audit.verdict}: ${stringifyJson(audit.findings)}`]
        : undefined;
    case "waiting":
      return message ? [event, message] : undefined;
    case "note":
    case "conflict":
    case "lapsed":
    case "released":
    case "failed":
    case "cancelled":
      return [event, message];
    default:
      return undefined;
  }
}

const cut = (text: string) => shortened(text, limits.handover.text);

function itemOf(event: TaskEvent, told = tell(event)): HandoverItem[] {
  if (!told) return [];
  const { agent, attempt, time, last_report, artifacts } = event;
  const item: HandoverItem = { kind: told[0], agent, timestamp: formatTime(time), message: cut(told[1]) };
  if (attempt) item.attempt = attempt;
  if (last_report && item.kind !== "answer") item.last_report = cut(last_report);
  if (artifacts) item.artifacts = artifacts.slice(0, 20).map((path) => shortened(path, 300));
  return [item];
}

/** The newest items that fit, oldest first. What people said outlasts how attempts ended. */
function withinBound(all: HandoverItem[]): HandoverItem[] {
  const sizeOf = (item: HandoverItem) =>
    100 + item.message.length + (item.last_report?.length ?? 0) + `${item.artifacts}`.length;
  const isSaid = ({ kind }: HandoverItem) => kind === "note" || kind === "question" || kind === "answer";
  const items = all.filter(({ kind }) => kind !== "omitted");
  const newestFirst = items.toReversed();
  const kept = new Set<HandoverItem>();
  let room: number = limits.handover.whole;
  for (const item of new Set([...newestFirst.slice(0, 1), ...newestFirst.filter(isSaid), ...newestFirst])) {
    room -= sizeOf(item);
    if (room < 0 && kept.size > 0) break;
    kept.add(item);
  }
  const [first] = all;
  if (!first || kept.size === all.length) return all;
  const message = "Earlier items are on the task's timeline.";
  return [
    { kind: "omitted", agent: FLEET, timestamp: first.timestamp, message },
    ...items.filter((item) => kept.has(item)),
  ];
}

/** A task of format 1 has only its timeline. */
const fromTimeline = async (store: Store, task: Task) =>
  task.v || task.events.length + (task.pages ?? 0) === 0
    ? []
    : (await readTimeline(store, task)).flatMap((event) => itemOf(event));

/** What a change with these new events adds to the handover. */
export function handoverNews(before: Task, after: Task, events: TaskEvent[]): HandoverItem[] {
  const items: HandoverItem[] = [];
  for (const event of events) items.push(...itemOf(event));
  if (before.state === "in_review" && after.rework) {
    // The next claim starts with a clean message, and must still know what was handed in.
    const { worker = "", message = "", artifacts } = before;
    const event: TaskEvent = { time: before.updated, agent: worker, event: "submitted", artifacts };
    items.unshift(...itemOf(event, ["submitted", message]));
  }
  return items;
}

/** It marks `after`, so it comes before that is saved. */
export async function extendHandover(tx: Transaction, before: Task, after: Task, news: HandoverItem[]): Promise<void> {
  const items = [...(await fromTimeline(tx.store, before)), ...news];
  if (items.length === 0) return;
  // The task guards its handover, since the two are always written together.
  const [stored] = before.story ? await tx.values([storyKey(idOf(after))]) : [];
  const earlier = stored ? parseJson<HandoverItem[]>(stored) : [];
  tx.writeQuietly(storyKey(idOf(after)), stringifyJson(withinBound([...earlier, ...items])));
  after.story = true;
}

/** `source` is a transaction that may have just added to it, or the store. */
export async function readHandover(source: Transaction | Store, task: Task): Promise<HandoverItem[]> {
  const isStore = "getPage" in source;
  if (!task.story) return withinBound(await fromTimeline(isStore ? source : source.store, task));
  const key = storyKey(idOf(task));
  const stored = isStore ? (await source.get([key])).entries[0]?.value : (await source.values([key]))[0];
  return stored ? parseJson(stored) : [];
}
