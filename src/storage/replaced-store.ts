// A store that was restored, or otherwise lost changes, would give their revisions twice. The cure is to move all of
// its revisions above any that a caller can hold, so that every earlier cursor has expired and every earlier
// `if_revision` conflicts.

/** What to add to each revision, given the lowest that is in use. It keeps the numbers as small as they can be. */
export function renumbering(lostThrough: number, head: number, floor: number, lowestEntry: number) {
  const renumbered = Math.max(lostThrough, head) + 1;
  return { renumbered, offset: renumbered - Math.min(floor, lowestEntry - 1) };
}

export function replacedNotices(store: string) {
  const replaced = `${store} was replaced by another copy. Later changes that it lacks are gone.`;
  return {
    renumbered: `${replaced} Its revisions were renumbered, so read again whatever you had read.`,
    notRenumbered: `${replaced} This process cannot write there, so revisions that it showed earlier may now mean other changes.`,
  };
}
