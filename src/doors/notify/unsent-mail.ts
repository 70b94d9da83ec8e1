import { messageIdIn } from "../../fleet/mail/inboxes.js";
import { inboxKeys, type Message, messageKey, parseMessage, viewMessage } from "../../fleet/mail/message.js";
import { OPERATOR } from "../../memory/calls/call.js";
import { BROADCAST } from "../../schemas/records.js";
import { KeySpace } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { MOST_SHOWN } from "./digest.js";

/** For each receiver, the revision up to which it has had the operator's mail. */
const notifiedKeys = new KeySpace("notified");

export interface Unsent {
  /** The most urgent of them. */
  messages: Message[];
  count: number;
}

/** What the operator's inbox holds that came after the receiver's last notification, and by `revision`. */
export async function readUnsent(store: Store, receiver: string, revision: number): Promise<Unsent> {
  const notified = Number((await store.get([notifiedKeys.key(receiver)])).entries[0]?.value ?? 0);
  const unsent: Unsent = { messages: [], count: 0 };
  for await (const page of store.pages(inboxKeys.range(OPERATOR))) {
    const keys = page
      .filter((entry) => notified < entry.revision && entry.revision <= revision)
      .map(({ value }) => messageKey(messageIdIn(value)));
    while (keys.length > 0) {
      const { entries } = await store.getPage(keys);
      keys.splice(0, entries.length);
      for (const entry of entries) {
        const message = parseMessage(entry?.value);
        if (!message || message.record.recipient === BROADCAST) continue;
        if (++unsent.count <= MOST_SHOWN) unsent.messages.push(viewMessage(message));
      }
    }
  }
  return unsent;
}

export async function markSent(store: Store, receiver: string, revision: number): Promise<void> {
  const writes = [{ key: notifiedKeys.key(receiver), value: `${revision}`, quiet: true }];
  await store.commit({ agent: "", checks: [], writes });
}
