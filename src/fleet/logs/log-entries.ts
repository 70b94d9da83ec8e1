// The end of each attempt's output, as quiet entries that expire.
import { limits } from "../../limits.js";
import type { Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import { taskKeys } from "../tasks/entries/task-entries.js";

/** A log as it is stored, which makes this part of the store's format. */
export interface StoredLog {
  attempt: number;
  agent: string;
  /** When its task was made, which tells it from the log of an earlier task with the same id. */
  created: number;
  updated: number;
  /** Characters written in all. `text` is the last of them. */
  length: number;
  text: string;
  /** Its writer has said that no more will come. */
  ended: boolean;
}

const logKeys = new KeySpace("log");
/** A ring of the latest logs' keys. A new log takes the oldest one's slot, so logs cannot fill a store. */
const slotKeys = new KeySpace("log-slot");
const NEXT_SLOT = new KeySpace("log-slots").key("next");

const ttl = limits.taskLog.days * 86_400_000;

export const logKey = (id: string, attempt: number): string =>
  logKeys.key(keyPart(id), String(attempt).padStart(10, "0"));

export const logsOf = (id: string) => logKeys.range(keyPart(id));

export function parseLog(value: string | undefined, taskCreated: number): StoredLog | undefined {
  const log: StoredLog | undefined = value && JSON.parse(value);
  return log?.created === taskCreated ? log : undefined;
}

export function saveLog(tx: Transaction, key: string, log: StoredLog): void {
  tx.write({ key, value: JSON.stringify(log), ttl, quiet: true });
}

/** Call it before saving a new log. */
export async function takeSlot(tx: Transaction, key: string): Promise<void> {
  const [next = "0"] = await tx.values([NEXT_SLOT]);
  const slot = Number(next) % limits.taskLog.attempts[tx.store.location.backend];
  const [oldest] = await tx.values([slotKeys.key(`${slot}`)]);
  if (oldest) tx.writeQuietly(JSON.parse(oldest), null);
  tx.writeQuietly(slotKeys.key(`${slot}`), JSON.stringify(key));
  tx.writeQuietly(NEXT_SLOT, `${slot + 1}`);
}

export async function removeLogsOfRemovedTasks(call: Call): Promise<void> {
  for await (const page of call.engine.store.pages({ ...logKeys.range(), preview: 1 }, 500)) {
    const owners = page.map(({ key }) => taskKeys.key(logKeys.partsOf(key)[0] as string));
    const remove = async (tx: Transaction) => {
      const tasks = await tx.get(owners);
      for (const [at, { key }] of page.entries()) if (!tasks[at]) tx.writeQuietly(key, null);
    };
    await transact(call, remove, "");
  }
}
