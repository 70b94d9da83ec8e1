import type { Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import * as out from "../../schemas/output.js";
import type { Entry } from "../../storage/backend.js";
import { keyAfter, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { cursorAt, placeIn } from "../cursor.js";
import { messageIdIn, takeFromInboxes } from "./inboxes.js";
import {
  inboxKey,
  inboxKeys,
  Message,
  mayRead,
  messageKey,
  noSuchMessage,
  parseMessage,
  placeOf,
  replyKeys,
  type StoredMessage,
  sentKeys,
  threadOf,
  viewMessage,
} from "./message.js";

const idsIn = (entries: Pick<Entry, "value">[]): string[] => entries.map(({ value }) => messageIdIn(value));

/** The messages of the first `count` of these index entries, which is all of them unless they are large. */
async function readPage(
  store: Store,
  index: Pick<Entry, "value">[],
): Promise<{ messages: StoredMessage[]; count: number }> {
  if (index.length === 0) return { messages: [], count: 0 };
  const { entries } = await store.getPage(idsIn(index).map(messageKey));
  return { messages: entries.flatMap((entry) => parseMessage(entry?.value) ?? []), count: entries.length };
}

/** What the agent has not acknowledged: most urgent first, then oldest. */
export async function readInbox(
  store: Store,
  agent: string,
  limit: number,
): Promise<{ messages: Message[]; more: boolean }> {
  const { entries } = await store.scan({ ...inboxKeys.range(keyPart(agent)), limit: limit + 1 });
  const { messages, count } = await readPage(store, entries.slice(0, limit));
  return { messages: messages.map(viewMessage), more: entries.length > count };
}

/** All or none. Acknowledging twice is harmless. */
export async function acknowledge(call: Call, agent: string, ids: readonly string[]): Promise<void> {
  const { store } = call.engine;
  const keys: string[] = [];
  // A message never changes, so these reads need no check, and only a page of them is in memory at once.
  while (keys.length < ids.length) {
    for (const entry of (await store.getPage(ids.slice(keys.length).map(messageKey))).entries) {
      const message = parseMessage(entry?.value);
      if (!message?.recipients.includes(agent)) throw noSuchMessage(ids[keys.length] as string);
      keys.push(inboxKey(agent, message));
    }
  }
  await transact(call, async (tx) => void (await takeFromInboxes(tx, agent, keys)));
}

/** Empties an inbox, or takes one sender's mail out of it. Resolves to the ids. */
export async function acknowledgeAll(call: Call, agent: string, sender: string | undefined): Promise<string[]> {
  const { store } = call.engine;
  const ids: string[] = [];
  for await (const page of store.pages(inboxKeys.range(keyPart(agent)))) {
    let keys = page.map(({ key }) => key);
    if (sender !== undefined) {
      keys = [];
      for (let done = 0; done < page.length; ) {
        const { messages, count } = await readPage(store, page.slice(done));
        keys.push(
          ...messages.filter(({ record }) => record.sender === sender).map((message) => inboxKey(agent, message)),
        );
        done += count;
      }
    }
    // Many commits, each of which is safe to repeat, so none carries the request's id.
    ids.push(...(await transact({ ...call, requestId: undefined }, (tx) => takeFromInboxes(tx, agent, keys))).result);
  }
  return ids;
}

export const TrackedMessage = out.extend(
  Message,
  { unread_by: out.noted(out.strings, "The recipients that have not acknowledged it") },
  "TrackedMessage",
);
export type TrackedMessage = out.Type<typeof TrackedMessage>;

export async function unreadBy(store: Store, messages: readonly StoredMessage[]): Promise<string[][]> {
  const keys = messages.flatMap((message) => message.recipients.map((agent) => inboxKey(agent, message)));
  const { entries } = await store.get(keys);
  let at = 0;
  return messages.map(({ recipients }) => recipients.filter(() => entries[at++] !== undefined));
}

async function tracked(store: Store, messages: StoredMessage[]): Promise<TrackedMessage[]> {
  const unread = await unreadBy(store, messages);
  return messages.map((message, at) => ({ ...viewMessage(message), unread_by: unread[at] as string[] }));
}

export interface ThreadQuery {
  message_id: string;
  limit?: number | undefined;
  cursor?: string | undefined;
  around?: boolean | undefined;
}

/** The latest messages of a conversation, oldest first. The cursor leads to those before them. */
export async function readThread(
  { engine: { store }, caller }: Call,
  { message_id, limit = 1000, cursor, around }: ThreadQuery,
) {
  const named = parseMessage((await store.get([messageKey(message_id)])).entries[0]?.value);
  if (!named || !mayRead(caller, named)) throw noSuchMessage(message_id);
  const thread = threadOf(named);
  const { start, end: last } = replyKeys.range(keyPart(thread));
  let end = cursor === undefined ? last : start + placeIn("thread", cursor);
  if (around && cursor === undefined) {
    const after = named.thread === undefined ? start : keyAfter(start + placeOf(named));
    const { entries } = await store.scan({ start: after, end, limit: Math.floor(limit / 2) + 1 });
    end = entries[Math.floor(limit / 2)]?.key ?? last;
  }
  const { entries: replies, more } = await store.scan({ start, end, limit, reverse: true });
  const first = { key: start, value: JSON.stringify(thread) };
  const index = [...replies, ...(more || replies.length === limit ? [] : [first])];
  const { messages, count } = await readPage(store, index);
  const oldest = index[count - 1];
  return {
    messages: await tracked(store, messages.filter((message) => mayRead(caller, message)).reverse()),
    cursor: oldest && oldest !== first ? cursorAt("thread", oldest.key.slice(start.length)) : null,
    newer: end !== last,
  };
}

/** What agents have sent, newest first. */
export async function listSent({ engine: { store }, caller }: Call, limit: number, cursor: string | undefined) {
  const { start, end: last } = sentKeys.range();
  const found: StoredMessage[] = [];
  let size = limit + 1;
  let end: string | undefined = cursor === undefined ? last : sentKeys.key(placeIn("mail", cursor));
  while (end && found.length <= limit) {
    const page = await store.scan({ start, end, limit: size, reverse: true });
    // Others' mail may lie between, and small pages would take a query for every few of those.
    size = Math.max(size, Math.min(size * 4, 1000));
    const { messages, count } = await readPage(store, page.entries);
    found.push(...messages.filter((message) => mayRead(caller, message)));
    const isFull = count < page.entries.length;
    end = page.more || isFull ? page.entries[count - 1]?.key : undefined;
    if (isFull && found.length > 0) break;
  }
  const messages = found.slice(0, limit);
  const next = end || found.length > limit ? cursorAt("mail", placeOf(messages.at(-1) as StoredMessage)) : null;
  return { messages: await tracked(store, messages), cursor: next };
}
