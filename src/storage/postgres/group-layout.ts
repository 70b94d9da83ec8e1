import type { Check, Commit, CommitResult, Write } from "../backend.js";
import { isUserKey } from "../key-space.js";
import { plainArray, textArray } from "./arrays.js";

/** Numbers distinct names from 1, as SQL numbers the elements of an array. */
class Slots extends Map<string, number> {
  of(name: string): number {
    let slot = this.get(name);
    if (slot === undefined) {
      slot = this.size + 1;
      this.set(name, slot);
    }
    return slot;
  }
}

/** A group as the columns that `commit_group` takes, from `slot_keys` on. */
export function layOut(group: readonly Commit[]): unknown[] {
  const keys = new Slots();
  const agents = new Slots();
  const checks: Check[] = [];
  const writes: Write[] = [];
  const writeCommits: number[] = [];
  const logged: number[] = [];
  const userPuts: number[] = [];
  const checkEnds = [0];
  const writeEnds = [0];
  const counters: [commit: number, name: string, amount: number][] = [];

  for (const commit of group) {
    const number = checkEnds.length;
    let loggedWrites = 0;
    let puts = 0;
    for (const check of commit.checks) checks.push(check);
    for (const write of commit.writes) {
      writes.push(write);
      writeCommits.push(number);
      if (!write.quiet) loggedWrites++;
      if (write.value !== null && isUserKey(write.key)) puts++;
    }
    logged.push(loggedWrites);
    userPuts.push(puts);
    checkEnds.push(checks.length);
    writeEnds.push(writes.length);
    if (commit.counters) for (const counter of Object.entries(commit.counters)) counters.push([number, ...counter]);
  }

  const commitAgents = group.map(({ agent }) => agents.of(agent));
  const writeSlots = writes.map(({ key }) => keys.of(key));
  const checkSlots = checks.map(({ key }) => keys.of(key));
  return [
    textArray([...keys.keys()]),
    textArray([...agents.keys()]),
    ...[commitAgents, logged, userPuts, checkEnds, writeEnds, checkSlots].map(plainArray),
    plainArray(checks.map(({ revision }) => revision)),
    plainArray(writeSlots),
    plainArray(writeCommits),
    plainArray(writes.map(({ quiet }) => (quiet ? 1 : 0))),
    plainArray(writes.map(({ value, ttl }) => (value === null ? null : ttl && Math.ceil(ttl)))),
    plainArray(writes.map(({ value, expiresAt }) => (value === null ? null : expiresAt && Math.ceil(expiresAt)))),
    textArray(writes.map(({ value, quiet, type }) => (value === null || quiet ? null : type))),
    textArray(writes.map(({ value }) => value)),
    plainArray(counters.map(([commit]) => commit)),
    textArray(counters.map(([, name]) => name)),
    plainArray(counters.map(([, , amount]) => amount)),
  ];
}

/** What `commit_group` answers. */
export type Outcomes = [time: number, revisions: number[], failedChecks: number[]];

export function resultsOf(group: readonly Commit[], [time, revisions, failedChecks]: Outcomes): CommitResult[] {
  let checksBefore = 0;
  return group.map(({ checks }, index) => {
    const revision = revisions[index] as number;
    const failed = failedChecks[index] as number;
    const check = failed === 0 ? undefined : checks[failed - 1 - checksBefore];
    checksBefore += checks.length;
    return check ? { ok: false, key: check.key, revision } : { ok: true, revision, time };
  });
}
