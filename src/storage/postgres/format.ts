/** Covers the functions as well as the tables: a change to either is a new format. */
export const FORMAT = 2;

/**
 * These carry the format in their names. An upgrade renames them, which stops an older process that is already
 * connected. `save_head` also stops its commit that is waiting for the lock.
 */
export const versionedFunctions = [
  "read_head",
  "read_entries",
  "read_history",
  "summary",
  "commit_group",
  "sweep",
  "lock_store",
  "save_head",
];

export const functionName = (name: string, format = FORMAT): string =>
  format > 1 && versionedFunctions.includes(name) ? `v${format}_${name}` : name;
