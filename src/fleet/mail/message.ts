import { parseJson } from "../../json/parse.js";
import type { Caller } from "../../memory/calls/call.js";
import type { CoordinationMessage } from "../../schemas/records.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import { formatTime } from "../../time/iso.js";
import { quoted, Refusal } from "../refusal.js";
import { priorityDigits } from "../sort-keys.js";

/** A message as it is stored, which makes this part of the store's format. It never changes. */
export interface StoredMessage {
  record: CoordinationMessage;
  /** The agents whose inboxes it went to. */
  recipients: string[];
  time: number;
  /** Its place in inboxes and threads. */
  order: string;
  /** The id of the thread's first message; absent on that one. */
  thread?: string | undefined;
  /** The fleet sent it, about a task. */
  notice?: true | undefined;
}

export interface Message extends CoordinationMessage {
  priority: "normal" | "high" | "critical";
  reply_to: string | null;
  timestamp: string;
  thread_id: string;
  /** When the store took it; `timestamp` is the sender's word. */
  sent_at: string;
  /** The fleet sent it, to tell an assigner about a task. */
  notice: boolean;
}

export const messageKeys = new KeySpace("message");
/** Agent, priority, order. An entry is there until that agent acknowledges the message. */
export const inboxKeys = new KeySpace("inbox");
/** The replies in each thread, in order. */
export const replyKeys = new KeySpace("reply");
/** What agents sent, in order. */
export const sentKeys = new KeySpace("sent");

export const messageKey = (id: string): string => messageKeys.key(keyPart(id));
export const threadOf = (message: StoredMessage): string => message.thread ?? message.record.message_id;

export const placeOf = ({ order, record }: StoredMessage): string => order + keyPart(record.message_id);

export function inboxKey(agent: string, message: StoredMessage): string {
  return inboxKeys.key(keyPart(agent), priorityDigits[message.record.priority ?? "normal"] + placeOf(message));
}

/** The index entries that a message keeps for life. Like inbox entries, each holds the message's id. */
export function listingKeys(message: StoredMessage): string[] {
  if (message.notice) return [];
  const sent = sentKeys.key(placeOf(message));
  return message.thread === undefined ? [sent] : [sent, replyKeys.key(keyPart(message.thread), placeOf(message))];
}

export const parseMessage = (text: string | undefined): StoredMessage | undefined =>
  text ? parseJson<StoredMessage>(text) : undefined;

/** Below admin, a caller reads only what it sent or was sent. Every way to a message asks this. */
export function mayRead({ access, agent }: Caller, { record, recipients }: StoredMessage): boolean {
  return access === "admin" || (agent !== undefined && (record.sender === agent || recipients.includes(agent)));
}

export const noSuchMessage = (id: string): Refusal =>
  new Refusal("not_found", `There is no message ${quoted(id)} for you. mail inbox lists yours.`);

export function viewMessage(message: StoredMessage): Message {
  const { record } = message;
  const sent_at = formatTime(message.time);
  const own = record as Record<string, unknown>;
  const displaced = ["thread_id", "sent_at", "notice"].filter((field) => own[field] !== undefined);
  return {
    // A sender's own field of one of those names must reach the recipient too.
    ...Object.fromEntries(displaced.map((field) => [`message_${field}`, own[field]])),
    ...record,
    priority: record.priority ?? "normal",
    reply_to: record.reply_to ?? null,
    timestamp: record.timestamp ?? sent_at,
    thread_id: threadOf(message),
    sent_at,
    notice: message.notice ?? false,
  };
}
