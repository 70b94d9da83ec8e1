import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { BROADCAST, type CoordinationMessage } from "../../schemas/records.js";
import { limitOn, tripLimit } from "../controls/limits.js";
import { quoted, Refusal } from "../refusal.js";
import { isSameRecord } from "../same-record.js";
import { arrival } from "../sort-keys.js";
import { readTasks } from "../tasks/entries/task-entries.js";
import { LANDING } from "../tasks/task.js";
import { backlogKey, deliver } from "./inboxes.js";
import { mayRead, messageKey, noSuchMessage, parseMessage, type StoredMessage, threadOf } from "./message.js";

/** The same message twice is delivered once. */
export async function send(call: Call, tx: Transaction, record: CoordinationMessage): Promise<StoredMessage> {
  const { message_id, reply_to } = record;
  const ids = reply_to ? [message_id, reply_to] : [message_id];
  const [existing, parent] = (await tx.values(ids.map(messageKey))).map(parseMessage);
  if (existing) {
    if (isSameRecord({ ...existing.record, timestamp: null }, { ...record, timestamp: null })) return existing;
    throw new Refusal(
      "conflict",
      `A different message already has the id ${quoted(message_id)}. Use a new message_id.`,
    );
  }
  if (reply_to && !(parent && mayRead(call.caller, parent))) throw noSuchMessage(reply_to);
  const recipients = await recipientsOf(call, record);
  const message = { record, recipients, time: tx.now, order: arrival(tx.now), thread: parent && threadOf(parent) };
  deliver(tx, message, await countAgainstLimit(call, tx, message));
  return message;
}

/** A reply to a task's question looks like its answer, but the next attempt never sees it. */
export async function warnOfUnanswered(tx: Transaction, { reply_to }: CoordinationMessage): Promise<string[]> {
  const parent = reply_to ? parseMessage((await tx.values([messageKey(reply_to)]))[0]) : undefined;
  const id = parent?.cause === "question" ? parent.record.task_id : undefined;
  if (id === undefined || (await readTasks(tx.store, [id])).tasks[0]?.state !== "blocked") return [];
  return [`Task ${quoted(id)} is still blocked, as mail does not answer its question. Answer the task itself.`];
}

/** False for a sender that has no limit. */
async function countAgainstLimit(call: Call, tx: Transaction, { record, recipients }: StoredMessage): Promise<boolean> {
  const most = limitOn(call, "unacknowledgedMail");
  if (most === undefined) return false;
  const keys = recipients.map((agent) => backlogKey(record.sender, agent));
  const counts = (await tx.values(keys)).map((count) => Number(count ?? 0));
  const full = counts.findIndex((count) => count >= most);
  if (full >= 0) {
    const what = `would have more than ${most} messages that ${recipients[full]} has not acknowledged`;
    throw await tripLimit(call, "unacknowledgedMail", what, { key: keys[full] as string, above: most });
  }
  for (const [at, key] of keys.entries()) tx.writeQuietly(key, String((counts[at] as number) + 1));
  return true;
}

/** Fixed at sending. A sender gets its own message only by naming itself. */
async function recipientsOf({ engine: { roster } }: Call, { sender, recipient }: CoordinationMessage) {
  const members =
    recipient === BROADCAST
      ? [...(await roster.agents()).keys()].filter((agent) => agent !== LANDING)
      : await roster.membersOf(await roster.resolve(recipient));
  const recipients = members.filter((agent) => agent !== sender || agent === recipient);
  if (recipients.length > 0) return recipients;
  throw new Refusal(
    "not_found",
    `Nobody but ${sender} answers to ${quoted(recipient)}, so nobody would get this message.`,
  );
}
