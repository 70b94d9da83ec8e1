// The mail that waits for the person who is signed in.
import type { Message } from "../../src/fleet/mail/message.js";
import { OPERATOR } from "../../src/memory/calls/call.js";
import { act } from "../api/act.js";
import { call } from "../api/request.js";
import { isAdmin, ownName } from "../api/session.js";

/** `unread_by` holds at least those of `ownNames` that have not acknowledged it. */
export type Letter = Message & { unread_by: string[] };

export interface Desk {
  letters: Letter[];
  more: boolean;
}

/** Whatever needs a person goes to the operator, and any admin stands in for the operator. */
export const ownNames = (): string[] => [...new Set([ownName(), ...(isAdmin() ? [OPERATOR] : [])])];

const inboxOf = (name: string) => (name === ownName() ? {} : { recipient: name });

export async function loadDesk(signal: AbortSignal): Promise<Desk> {
  const letters = new Map<string, Letter>();
  let more = false;
  for (const name of ownNames().reverse()) {
    const inbox = await call("mail.inbox", { ...inboxOf(name), limit: 100 }, signal);
    more ||= inbox.more;
    for (const message of inbox.messages) {
      const others = letters.get(message.message_id)?.unread_by ?? [];
      letters.set(message.message_id, { ...message, unread_by: [...others, name] });
    }
  }
  return { letters: [...letters.values()], more };
}

export const awaitsMe = ({ unread_by }: Letter): boolean => ownNames().some((name) => unread_by.includes(name));

export async function acknowledge(letters: Letter[]): Promise<void> {
  for (const name of ownNames()) {
    const message_ids = letters.filter(({ unread_by }) => unread_by.includes(name)).map((each) => each.message_id);
    if (message_ids.length > 0) await act("mail.ack", { ...inboxOf(name), message_ids });
  }
}

/** Resolves to how many messages that was. */
export async function acknowledgeAllFrom(sender: string): Promise<number> {
  let total = 0;
  for (const recipient of ownNames()) total += (await act("mail.ack", { all: true, sender, recipient })).count;
  return total;
}
