// Notices to the operator whose cause is no single task: each is sent once, and stands until its cause ends.
import { type Call, OPERATOR, onTheSide } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { takeFromInboxes } from "../mail/inboxes.js";
import { shortened } from "../refusal.js";
import { type Notice, sendNotice } from "./send-notice.js";

const noticeKeys = new KeySpace("notice");

export interface StandingNotice {
  /** Names its cause. */
  name: string;
  cause: Notice["cause"];
  /** Where it is in the operator's inbox. */
  inbox: string;
  /** Its subject and the first line of its body. */
  summary?: string | undefined;
  /** For a limit: the counter or entry that holds the count, and the count at which it tripped. */
  lasts?: { counter?: string; key?: string; above: number } | undefined;
}

/** True if the operator had not been told yet. */
export async function raiseNotice(
  call: Call,
  notice: Notice & Pick<StandingNotice, "name" | "lasts">,
): Promise<boolean> {
  const { name, cause, lasts, subject, body } = notice;
  const summary = shortened(`${subject}. ${body.split("\n")[0]}`.trim(), 400);
  const key = noticeKeys.key(keyPart(name));
  const { revision } = await transact(onTheSide(call), async (tx) => {
    if ((await tx.values([key]))[0] !== undefined) return;
    const standing: StandingNotice = { name, cause, lasts, summary, inbox: sendNotice(tx, OPERATOR, name, notice) };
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

/** What a runner has raised, such as that landing is paused, and the operator has not acknowledged. */
export async function readAlerts(store: Store, limit: number): Promise<string[]> {
  const raised = (await readStandingNotices(store)).filter(({ cause }) => cause === "other");
  if (raised.length === 0) return [];
  const { entries: unread } = await store.get(raised.map(({ inbox }) => inbox));
  return raised.flatMap(({ summary }, at) => (summary && unread[at] ? [summary] : [])).slice(0, limit);
}
