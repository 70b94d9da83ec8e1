/**
 * Where documents start among a segment's words: for each 32 words, a bit for each start, and how many came before.
 * It finds a word's document with no branch, which is what makes a word that is everywhere quick to count.
 */
export function boundariesOf(starts: Uint32Array): Int32Array {
  const table = new Int32Array(2 * (((starts[starts.length - 1] as number) >>> 5) + 1));
  for (let at = 1; at < starts.length; at++) {
    const start = starts[at] as number;
    const slot = 2 * (start >>> 5);
    table[slot] = (table[slot] as number) | (1 << (start & 31));
  }
  for (let slot = 2; slot < table.length; slot += 2) {
    table[slot + 1] = (table[slot - 1] as number) + countBits(table[slot - 2] as number);
  }
  return table;
}

export function documentAt(boundaries: Int32Array, word: number): number {
  const slot = 2 * (word >>> 5);
  return (boundaries[slot + 1] as number) + countBits((boundaries[slot] as number) << (31 - (word & 31)));
}

function countBits(bits: number): number {
  const pairs = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
