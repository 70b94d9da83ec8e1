/** One of a host's settings files, and our entries in it. Both functions throw at text that they cannot read. */
export interface HostFile {
  /** From the project's folder. */
  path: string;
  /** What a new file starts from. */
  empty: string;
  /** Given text that has none of our entries. */
  add(text: string): string;
  /** `original` is the text before we added to it, if that is known. */
  remove(text: string, original: string | undefined): string;
}

export const TAKEN = "It has a memory-sync server that connect did not add. Remove that one first.";
