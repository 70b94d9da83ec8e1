import { stringifyJson } from "../../json/stringify.js";
import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { BROADCAST, type CoordinationMessage } from "../../schemas/records.js";
import { quoted, Refusal } from "../refusal.js";
import { isSameRecord } from "../same-record.js";
import { arrival } from "../sort-keys.js";
import {
  inboxKey,
  listingKeys,
  mayRead,
  messageKey,
  noSuchMessage,
  parseMessage,
  type StoredMessage,
  threadOf,
} from "./message.js";

export function deliver(tx: Transaction, message: StoredMessage): void {
  const id = JSON.stringify(message.record.message_id);
  tx.write({ key: messageKey(message.record.message_id), value: stringifyJson(message) });
  for (const agent of message.recipients) tx.writeQuietly(inboxKey(agent, message), id);
  for (const key of listingKeys(message)) tx.writeQuietly(key, id);
}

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
  deliver(tx, message);
  return message;
}

/** Fixed at sending. A sender gets its own message only by naming itself. */
async function recipientsOf({ engine: { roster } }: Call, { sender, recipient }: CoordinationMessage) {
  const members = recipient === BROADCAST ? [...(await roster.agents()).keys()] : await roster.membersOf(recipient);
  const recipients = members.filter((agent) => agent !== sender || agent === recipient);
  if (recipients.length > 0) return recipients;
  throw new Refusal(
    "not_found",
    `Nobody but ${sender} answers to ${quoted(recipient)}, so nobody would get this message.`,
  );
}
