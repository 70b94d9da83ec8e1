import { agentOf, type Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import type { Entry } from "../../storage/backend.js";
import { keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { cursorAt, placeIn } from "../cursor.js";
import {
  inboxKey,
  inboxKeys,
  type Message,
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

async function readMessages(store: Store, ids: readonly string[]): Promise<StoredMessage[]> {
  if (ids.length === 0) return [];
  const { entries } = await store.get(ids.map(messageKey));
  return entries.flatMap((entry) => parseMessage(entry?.value) ?? []);
}

const idsIn = (entries: Entry[]): string[] => entries.map(({ value }) => JSON.parse(value));

/** The messages of the first `count` of these index entries, which is all of them unless they are large. */
async function readPage(store: Store, index: Entry[]): Promise<{ messages: StoredMessage[]; count: number }> {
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
export async function acknowledge(call: Call, ids: readonly string[]): Promise<void> {
  const agent = agentOf(call);
  await transact(call, async (tx) => {
    const keys = (await tx.values(ids.map(messageKey))).map((text, at) => {
      const message = parseMessage(text);
      if (!message?.recipients.includes(agent)) throw noSuchMessage(ids[at] as string);
      return inboxKey(agent, message);
    });
    for (const entry of await tx.get(keys)) if (entry) tx.writeQuietly(entry.key, null);
  });
}

export type TrackedMessage = Message & {
  /** The recipients that have not acknowledged it. */
  unread_by: string[];
};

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

/** The whole conversation that a message is part of, oldest first. */
export async function readThread({ engine: { store }, caller }: Call, id: string): Promise<TrackedMessage[]> {
  const [named] = await readMessages(store, [id]);
  if (!named || !mayRead(caller, named)) throw noSuchMessage(id);
  const ids = [threadOf(named)];
  for await (const page of store.pages(replyKeys.range(keyPart(threadOf(named))))) ids.push(...idsIn(page));
  const messages = await readMessages(store, ids);
  return tracked(
    store,
    messages.filter((message) => mayRead(caller, message)),
  );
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
