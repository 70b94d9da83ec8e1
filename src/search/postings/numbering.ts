/** Numbers hashes from 0, in the order that they are first seen. Several times as fast as a Map of the words. */
export class Numbering {
  readonly hashes: number[] = [];
  /** Open addressing. A slot holds a number plus one. */
  private slots = new Uint32Array(64);

  numberOf(hash: number): number {
    const slot = this.slotOf(hash);
    const known = this.slots[slot] as number;
    if (known > 0) return known - 1;
    const count = this.hashes.push(hash);
    this.slots[slot] = count;
    if (2 * count > this.slots.length) {
      this.slots = new Uint32Array(4 * this.slots.length);
      for (let at = 0; at < count; at++) this.slots[this.slotOf(this.hashes[at] as number)] = at + 1;
    }
    return count - 1;
  }

  isNew(hash: number): boolean {
    return this.hashes.length === this.numberOf(hash);
  }

  private slotOf(hash: number): number {
    const { slots, hashes } = this;
    const mask = slots.length - 1;
    let slot = hash & mask;
    while (slots[slot] !== 0 && hashes[(slots[slot] as number) - 1] !== hash) slot = (slot + 1) & mask;
    return slot;
  }
}
