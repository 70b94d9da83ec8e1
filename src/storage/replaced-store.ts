// A store that was restored, or otherwise lost changes, would give their revisions twice. The cure is to move all of
// its revisions above any that a caller can hold, so that every earlier cursor has expired and every earlier
// `if_revision` conflicts.

import type { Commit, CommitResult } from "./backend.js";

/** What an empty store answers, if it refuses every commit. Renumbering it for those would keep an import out. */
export function refusalsOfEmptyStore(group: readonly Commit[]): CommitResult[] | undefined {
  const refusals: CommitResult[] = [];
  for (const { checks } of group) {
    const failed = checks.find(({ revision }) => revision !== 0);
    if (!failed) return undefined;
    refusals.push({ ok: false, key: failed.key, revision: 0 });
  }
  return refusals;
}

/** What to add to each revision, given the lowest that is in use. It keeps the numbers as small as they can be. */
export function renumbering(lostThrough: number, head: number, floor: number, lowestEntry: number) {
  const renumbered = Math.max(lostThrough, head) + 1;
  return { renumbered, offset: renumbered - Math.min(floor, lowestEntry - 1) };
}

export function replacedNotices(store: string) {
  const replaced = `${store} was replaced by another copy. Any later changes that it lacks are gone.`;
  return {
    renumbered: `${replaced} Its revisions were renumbered, so read again whatever you had read.`,
    notRenumbered: `${replaced} This process cannot write there, so revisions that it showed earlier may now mean other changes.`,
  };
}
