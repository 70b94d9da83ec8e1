// What keeps an agent from claiming: a pause, or a spent budget.

import { type Call, OPERATOR } from "../../memory/calls/call.js";
import type { Engine } from "../../memory/calls/engine.js";
import { transact } from "../../memory/calls/transact.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { didYouMean } from "../../schemas/issues.js";
import { KeySpace } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { quoted, Refusal, refuseField } from "../refusal.js";
import type { Stop } from "../tasks/rules/availability.js";
import { describeStop } from "../tasks/rules/refusals.js";
import { LANDING } from "../tasks/task.js";
import { spentBudget } from "./budgets.js";

/** The paused agents and roles, as one list, so that a claim can check it. */
export const PAUSE_KEY = new KeySpace("control").key("paused");
const EVERYONE = "*";

const parsePauses = (text: string | undefined): string[] => (text ? JSON.parse(text) : []);

export const readPauses = async (store: Store): Promise<string[]> =>
  parsePauses((await store.get([PAUSE_KEY])).entries[0]?.value);

/** `pauses` is the value of `PAUSE_KEY`. */
export async function stopOf(
  engine: Engine,
  pauses: string | undefined,
  agent: string,
  now: number,
  tx?: Transaction,
): Promise<Stop | undefined> {
  const paused = parsePauses(pauses);
  if (paused.length === 0 && !engine.settings.budget) return undefined;
  const names = await engine.roster.namesOf(agent);
  const target = [...names, EVERYONE].find((name) => paused.includes(name));
  if (target !== undefined) return { reason: "paused", target };
  // Neither spends a model's tokens.
  return agent === LANDING || agent === OPERATOR ? undefined : spentBudget(engine, names, now, tx);
}

export async function readStop(engine: Engine, agent: string): Promise<Stop | undefined> {
  const { entries, now } = await engine.store.get([PAUSE_KEY]);
  return stopOf(engine, entries[0]?.value, agent, now);
}

async function changePauses(call: Call, change: (paused: string[]) => Promise<string[]>) {
  const body = async (tx: Transaction) => {
    const before = parsePauses((await tx.values([PAUSE_KEY]))[0]);
    const paused = await change(before);
    // In the log, so that waiting claims wake and the dashboard follows.
    if (paused.length !== before.length)
      tx.write({ key: PAUSE_KEY, value: paused.length ? JSON.stringify(paused) : null });
    return { paused };
  };
  return (await transact(call, body)).result;
}

async function checkTarget({ engine: { roster } }: Call, target: string): Promise<void> {
  if (target === EVERYONE || target === LANDING) return;
  await roster.agents();
  if (roster.knows(target)) return;
  const { text, suggestion } = roster.describeUnknown(target);
  throw refuseField("target", `${quoted(target)} ${text}${didYouMean(suggestion)}`, suggestion ? { suggestion } : {});
}

export async function pause(call: Call, target = EVERYONE): Promise<{ paused: string[] }> {
  await checkTarget(call, target);
  return changePauses(call, async (paused) => [...new Set([...paused, target])]);
}

/** With no target, every pause ends. */
export function resume(call: Call, target = EVERYONE): Promise<{ paused: string[] }> {
  return changePauses(call, async (paused) => {
    if (target === EVERYONE) return [];
    if (!paused.includes(target)) await checkTarget(call, target);
    const rest = paused.filter((name) => name !== target);
    const wider = [...(await call.engine.roster.namesOf(target)), EVERYONE].find((name) => rest.includes(name));
    if (wider === undefined || paused.includes(target)) return rest;
    const whose = wider === EVERYONE ? "the whole fleet" : `its role ${wider}`;
    const [, details] = describeStop(target, { reason: "paused", target: wider });
    throw new Refusal("conflict", `${target} is paused because ${whose} is, and cannot be resumed alone.`, details);
  });
}
