// Notices to the operator whose cause is no single task: each is sent once, and stands until its cause ends.
import { type Call, OPERATOR, onTheSide } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { takeFromInboxes } from "../mail/inboxes.js";
import { type Notice, sendNotice } from "./send-notice.js";

const noticeKeys = new KeySpace("notice");

export interface StandingNotice {
  /** Names its cause. */
  name: string;
  cause: Notice["cause"];
  /** Where it is in the operator's inbox. */
  inbox: string;
  /** For a limit: the counter or entry that holds the count, and the count at which it tripped. */
  lasts?: { counter?: string; key?: string; above: number } | undefined;
}

/** True if the operator had not been told yet. */
export async function raiseNotice(
  call: Call,
  notice: Notice & Pick<StandingNotice, "name" | "lasts">,
): Promise<boolean> {
  const { name, cause, lasts } = notice;
  const key = noticeKeys.key(keyPart(name));
  const { revision } = await transact(onTheSide(call), async (tx) => {
    if ((await tx.values([key]))[0] !== undefined) return;
    const standing: StandingNotice = { name, cause, lasts, inbox: sendNotice(tx, OPERATOR, name, notice) };
    tx.writeQuietly(key, JSON.stringify(standing));
  });
  return revision > 0;
}

/** Its cause has ended, so it acknowledges itself, and may be raised again. True if it stood. */
export async function clearNotice(call: Call, name: string): Promise<boolean> {
  const key = noticeKeys.key(keyPart(name));
  const { revision } = await transact(onTheSide(call), async (tx) => {
    const [stored] = await tx.values([key]);
    if (stored === undefined) return;
    await takeFromInboxes(tx, OPERATOR, [(JSON.parse(stored) as StandingNotice).inbox]);
    tx.writeQuietly(key, null);
  });
  return revision > 0;
}

export async function readStandingNotices(store: Store): Promise<StandingNotice[]> {
  const notices: StandingNotice[] = [];
  for await (const page of store.pages(noticeKeys.range())) notices.push(...page.map(({ value }) => JSON.parse(value)));
  return notices;
}
