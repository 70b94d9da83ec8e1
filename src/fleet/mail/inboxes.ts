// The entries that keep a message in an inbox, and the counts of them.
import { stringifyJson } from "../../json/stringify.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { inboxKey, inboxKeys, listingKeys, messageKey, type StoredMessage } from "./message.js";

/** Sender, recipient: how much of a limited sender's mail that recipient has not acknowledged. */
const backlogKeys = new KeySpace("backlog");
export const backlogKey = (sender: string, recipient: string): string =>
  backlogKeys.key(keyPart(sender), keyPart(recipient));

const UNREAD = "unread.";

/** The message's id, then its sender if that has a limit. In format 1 it is the bare id, and was never counted. */
type InboxValue = string | [id: string, limitedSender?: string];

export const messageIdIn = (value: string): string => [JSON.parse(value) as InboxValue].flat()[0] as string;

export function deliver(tx: Transaction, message: StoredMessage, isLimited = false): void {
  const { message_id, sender } = message.record;
  tx.write({ key: messageKey(message_id), value: stringifyJson(message) });
  const value = JSON.stringify(isLimited ? [message_id, sender] : [message_id]);
  for (const agent of message.recipients) {
    tx.writeQuietly(inboxKey(agent, message), value);
    tx.count(UNREAD + agent, 1);
  }
  for (const key of listingKeys(message)) tx.writeQuietly(key, JSON.stringify(message_id));
}

/** Acknowledges those of these entries of one agent's inbox that are still there. Resolves to their messages' ids. */
export async function takeFromInboxes(tx: Transaction, agent: string, keys: readonly string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const [at, text] of (keys.length > 0 ? await tx.values(keys) : []).entries()) {
    if (text === undefined) continue;
    ids.push(messageIdIn(text));
    tx.writeQuietly(keys[at] as string, null);
    const value: InboxValue = JSON.parse(text);
    if (typeof value === "string") continue;
    tx.count(UNREAD + agent, -1);
    if (value[1] === undefined) continue;
    const backlog = backlogKey(value[1], agent);
    const left = Number((await tx.values([backlog]))[0] ?? 0) - 1;
    tx.writeQuietly(backlog, left > 0 ? String(left) : null);
  }
  return ids;
}

/** Past this many the counter answers, so that the time does not grow with an inbox. */
const COUNTED_BY_SCAN = 100;

/** How many messages each of these agents has not acknowledged, if any. */
export async function countUnread(store: Store, agents: Iterable<string>, counters: Record<string, number>) {
  const counted = Object.keys(counters).flatMap((name) => (name.startsWith(UNREAD) ? name.slice(UNREAD.length) : []));
  const counts = [...new Set([...agents, ...counted])].map(async (agent): Promise<[string, number]> => {
    const count = counters[UNREAD + agent] ?? 0;
    if (count >= COUNTED_BY_SCAN) return [agent, count];
    // Mail from format 1 is in no counter.
    const { entries } = await store.scan({ ...inboxKeys.range(keyPart(agent)), limit: 10_000, preview: 1 });
    return [agent, entries.length];
  });
  return Object.fromEntries((await Promise.all(counts)).filter(([, count]) => count > 0));
}
