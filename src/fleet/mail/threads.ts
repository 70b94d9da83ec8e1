import type { Call, Caller } from "../../memory/calls/call.js";
import * as out from "../../schemas/output.js";
import type { Range } from "../../storage/backend.js";
import { keyAfter, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { formatTime } from "../../time/iso.js";
import { cursorAt, placeIn } from "../cursor.js";
import { priorityDigits } from "../sort-keys.js";
import { unreadBy } from "./mailbox.js";
import {
  mayRead,
  messageKey,
  parseMessage,
  placeOf,
  replyKeys,
  type StoredMessage,
  sentKeys,
  threadOf,
} from "./message.js";

export const ThreadSummary = out.object(
  {
    thread_id: out.string,
    subject: out.noted(out.string, "Of its first message, as are sender and recipient"),
    sender: out.string,
    recipient: out.string,
    messages: out.integer,
    unacknowledged: out.noted(out.integer, "Messages that some recipient has not acknowledged"),
    priority: out.noted(out.literal("normal", "high", "critical"), "The highest of its messages"),
    latest: out.object({ message_id: out.string, sender: out.string, preview: out.string, sent_at: out.time }),
  },
  "ThreadSummary",
);
export type ThreadSummary = out.Type<typeof ThreadSummary>;

/** A page ends early once this many messages were read for it. The threads on it are still counted whole. */
const MOST_READ = 20_000;
/** Threads that are summarised together, so that their reads share round trips. Each may hold a page of messages. */
const AT_ONCE = 4;
const PREVIEW_CHARACTERS = 300;

/** Threads, by their latest message. Each is summarised from only those messages that the caller may read. */
export async function listThreads({ engine: { store }, caller }: Call, limit: number, cursor: string | undefined) {
  const { start, end } = sentKeys.range();
  const range = { start, end: cursor === undefined ? end : sentKeys.key(placeIn("threads", cursor)), reverse: true };
  const threads: ThreadSummary[] = [];
  const seen = new Set<string>();
  let read = 0;
  let previous: StoredMessage | undefined;
  const isNew = (message: StoredMessage) => mayRead(caller, message) && !seen.has(threadOf(message));
  const summaries = new Map<string, Awaited<ReturnType<typeof summarise>> | undefined>();
  const summariseFirst = (messages: StoredMessage[], count: number) => {
    const latest = new Map<string, StoredMessage>();
    for (const message of messages) {
      if (latest.size === count) break;
      if (isNew(message) && !latest.has(threadOf(message))) latest.set(threadOf(message), message);
    }
    return Promise.all(
      [...latest].map(async ([thread, message]) => {
        const isListed = cursor !== undefined && (await isOnEarlierPage(store, caller, message));
        summaries.set(thread, isListed ? undefined : await summarise(store, caller, message));
      }),
    );
  };
  for await (const batch of indexedMessages(store, range)) {
    for (const [at, message] of batch.entries()) {
      // A place holds a message's id, so only a message that is being listed may give its whole place away.
      if (previous && threads.length >= limit) return { threads, cursor: cursorAt("threads", placeOf(previous)) };
      if (previous && read >= MOST_READ && message.order !== previous.order) {
        return { threads, cursor: cursorAt("threads", previous.order) };
      }
      previous = message;
      read++;
      if (!isNew(message)) continue;
      const thread = threadOf(message);
      if (!summaries.has(thread)) await summariseFirst(batch.slice(at), Math.min(AT_ONCE, limit - threads.length));
      seen.add(thread);
      const summary = summaries.get(thread);
      if (!summary) continue;
      threads.push(summary.thread);
      read += summary.read;
    }
  }
  return { threads, cursor: null };
}

/** The messages that a range of an index names, in batches that grow, since most readers stop early. */
async function* indexedMessages(store: Store, range: Omit<Range, "limit">): AsyncGenerator<StoredMessage[]> {
  for (let rest = range, limit = 64; ; limit = Math.min(limit * 4, 1000)) {
    const index = await store.scan({ ...rest, limit });
    if (index.entries.length === 0) return;
    const { entries } = await store.getPage(index.entries.map(({ value }) => messageKey(JSON.parse(value))));
    yield entries.flatMap((entry) => parseMessage(entry?.value) ?? []);
    if (!index.more && entries.length === index.entries.length) return;
    const last = index.entries[entries.length - 1]?.key as string;
    rest = range.reverse ? { ...rest, end: last } : { ...rest, start: keyAfter(last) };
  }
}

async function isOnEarlierPage(store: Store, caller: Caller, message: StoredMessage): Promise<boolean> {
  const thread = keyPart(threadOf(message));
  const later = { ...replyKeys.range(thread), start: keyAfter(replyKeys.key(thread, placeOf(message))) };
  for await (const batch of indexedMessages(store, later)) if (batch.some((each) => mayRead(caller, each))) return true;
  if (message.thread === undefined) return false;
  // Its sender's clock may have been behind that of the first message's sender.
  const [first] = await firstOf(store, message);
  return first !== undefined && !first.notice && mayRead(caller, first) && placeOf(first) > placeOf(message);
}

async function firstOf(store: Store, message: StoredMessage): Promise<StoredMessage[]> {
  if (message.thread === undefined) return [message];
  const { entries } = await store.get([messageKey(message.thread)]);
  return entries.flatMap((entry) => parseMessage(entry?.value) ?? []);
}

const cut = (text: string) => text.slice(0, PREVIEW_CHARACTERS).toWellFormed();

async function summarise(store: Store, caller: Caller, latest: StoredMessage) {
  const thread_id = threadOf(latest);
  let first: StoredMessage | undefined;
  let priority: ThreadSummary["priority"] = "normal";
  let [read, messages, unacknowledged] = [0, 0, 0];
  const count = async (batch: StoredMessage[]) => {
    const readable = batch.filter((message) => mayRead(caller, message));
    first ??= readable[0];
    read += batch.length;
    messages += readable.length;
    unacknowledged += (await unreadBy(store, readable)).filter((agents) => agents.length > 0).length;
    for (const { record } of readable) {
      if (record.priority && priorityDigits[record.priority] < priorityDigits[priority]) priority = record.priority;
    }
  };
  await count(await firstOf(store, latest));
  for await (const batch of indexedMessages(store, replyKeys.range(keyPart(thread_id)))) await count(batch);

  const { subject, sender, recipient } = (first ?? latest).record;
  const { record, time } = latest;
  const thread: ThreadSummary = {
    thread_id,
    subject: cut(subject),
    sender,
    recipient,
    messages,
    unacknowledged,
    priority,
    latest: {
      message_id: record.message_id,
      sender: record.sender,
      preview: cut(record.body),
      sent_at: formatTime(time),
    },
  };
  return { thread, read };
}
