// The brake on an agent that loops.
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { authorOf, type Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import { raiseNotice } from "../notices/standing-notices.js";
import { openCounterOf } from "../tasks/entries/task-index.js";

export type LimitName = keyof typeof limits.agent;

/** Undefined for a caller that has no limits. */
export function limitOn({ caller, engine }: Call, name: LimitName): number | undefined {
  if (caller.access === "admin" && !caller.limited) return undefined;
  return engine.settings.limits?.[name] ?? limits.agent[name];
}

/**
 * Tells the operator, and gives the error to throw. It is not a `Refusal`, as a loop must not fill keys either.
 * `lasts` says what the notice stands on: a counter or an entry that stays at `above` or more.
 */
export async function tripLimit(
  call: Call,
  name: LimitName,
  what: string,
  lasts?: { counter?: string; key?: string; above: number },
) {
  const agent = authorOf(call);
  const subject = `${agent} ${what}`;
  const body = `Its call was refused by the setting limits.${name}. If it is looping, stop it and clear what it made; if not, raise that setting.`;
  await raiseNotice(call, { name: `limit/${name}/${lasts?.key ?? agent}`, cause: "limit", subject, body, lasts });
  const message = `${subject}, which is past the limit (limits.${name}). Nothing was changed, and the operator has been told. Do not try again until there is room.`;
  return new MemorySyncError("forbidden", message, { reason: "limit" });
}

/** Rewritten by each limited assigner, so that its calls in flight together cannot all pass on one count. */
const guardKeys = new KeySpace("assigning");

export async function checkOpenTasks(call: Call, tx: Transaction, adding: number): Promise<void> {
  const most = limitOn(call, "openTasks");
  if (most === undefined || adding === 0) return;
  const [agent, guard] = [authorOf(call), guardKeys.key(keyPart(authorOf(call)))];
  await tx.get([guard]);
  const counter = openCounterOf(agent);
  const { counters } = await tx.store.read((backend) => backend.summary());
  const open = (counters[counter] ?? 0) + tx.counted(counter);
  if (open + adding > most) {
    throw await tripLimit(call, "openTasks", `would have more than ${most} open tasks assigned`, {
      counter,
      above: counters[counter] ?? 0,
    });
  }
  tx.writeQuietly(guard, "1");
}
