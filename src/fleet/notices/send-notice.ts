import type { Transaction } from "../../memory/calls/transaction.js";
import { deliver } from "../mail/inboxes.js";
import { inboxKey, type NoticeCause, type StoredMessage } from "../mail/message.js";
import { shortened } from "../refusal.js";
import { arrival } from "../sort-keys.js";
import { FLEET } from "../tasks/rules/step.js";

export interface Notice {
  /** Absent when it needs nobody to act, as with a completion. */
  cause: NoticeCause | undefined;
  subject: string;
  body: string;
  sender?: string | undefined;
  task_id?: string | undefined;
}

/** `about` goes into its id. Returns its key in the recipient's inbox. */
export function sendNotice(tx: Transaction, recipient: string, about: string, notice: Notice): string {
  const { cause, subject, body, sender = FLEET, task_id } = notice;
  const order = arrival(tx.now);
  const check = process.getBuiltinModule("node:zlib").crc32(`${about} ${recipient}`).toString(36);
  const record = {
    // In order of time, so that notices are appended to the store's trees and not scattered through them.
    message_id: `notice-${order}-${cause ?? "news"}-${check}`,
    sender,
    recipient,
    // It says enough to act on; the task holds the rest.
    subject: shortened(subject, 400),
    body: shortened(body, 2000),
    priority: cause ? ("high" as const) : ("normal" as const),
    task_id,
  };
  const message: StoredMessage = { record, recipients: [recipient], time: tx.now, order, notice: true, cause };
  deliver(tx, message);
  return inboxKey(recipient, message);
}
