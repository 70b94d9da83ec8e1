import { parseJson } from "../../json/parse.js";
import type { Caller } from "../../memory/calls/call.js";
import * as out from "../../schemas/output.js";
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
  /** The fleet sent it. */
  notice?: true | undefined;
  cause?: NoticeCause | undefined;
}

export const noticeCauses = [
  "question",
  "approval",
  "failure",
  "lapse",
  "overdue",
  "stuck",
  "budget",
  "limit",
  "other",
] as const;
export type NoticeCause = (typeof noticeCauses)[number];

/** A message as callers see it, with its sender's own fields. */
export const Message = out.open(
  out.object(
    {
      message_id: out.string,
      sender: out.string,
      recipient: out.string,
      subject: out.string,
      body: out.string,
      priority: out.literal("normal", "high", "critical"),
      reply_to: out.nullable(out.string),
      task_id: out.optional(out.string),
      timestamp: out.noted(out.string, "The sender's word"),
      thread_id: out.string,
      sent_at: out.noted(out.time, "When the store took it"),
      notice: out.noted(out.boolean, "The fleet sent it"),
      cause: out.noted(out.nullable(out.literal(...noticeCauses)), "On a notice: why someone has to act"),
    },
    "Message",
  ),
);
export type Message = out.Type<typeof Message>;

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

/** The index entries that a message keeps for life. Each holds the message's id. */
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
  new Refusal("not_found", `There is no message ${quoted(id)} for you.`, {
    reason: "no_message",
    next: [{ operation: "mail.inbox" }],
  });

export function viewMessage(message: StoredMessage): Message {
  const { record } = message;
  const sent_at = formatTime(message.time);
  const own = record as Record<string, unknown>;
  const displaced = ["thread_id", "sent_at", "notice", "cause"].filter((field) => own[field] !== undefined);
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
    cause: message.cause ?? null,
  };
}
