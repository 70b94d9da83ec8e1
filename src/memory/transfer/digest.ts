import { createHash } from "node:crypto";
import type { Snapshot, SnapshotItem } from "../../storage/backend.js";

const BUFFER_BYTES = 64 * 1024;
/** Shorter text is copied here, since a call into Node costs more. */
const SHORT_TEXT = 40;

/**
 * A hash of every field of every item, in order. It does not depend on where pages end. Fields are hashed as they are
 * in memory, because spelling them out as JSON in UTF-8 takes several times as long as the hash.
 */
export class Digest {
  private readonly hash = createHash("sha256");
  private readonly buffer = Buffer.alloc(BUFFER_BYTES);
  private readonly view = new DataView(this.buffer.buffer, this.buffer.byteOffset, BUFFER_BYTES);
  private used = 0;

  add(page: readonly SnapshotItem[]): void {
    for (const item of page) this.addItem(item);
  }

  async *passing(snapshot: Snapshot): Snapshot {
    for await (const page of snapshot) {
      this.add(page);
      yield page;
    }
  }

  value(): string {
    this.flush();
    return this.hash.digest("hex");
  }

  private addItem(item: SnapshotItem): this {
    this.text(item.kind);
    switch (item.kind) {
      case "header":
        return this.number(item.revision).number(item.floor).number(item.created);
      case "tally":
        return this.text(item.agent)
          .number(item.writes)
          .number(item.reads)
          .number(item.firstSeen)
          .number(item.lastActive);
      case "counter":
        return this.text(item.name).number(item.value);
      default:
        if (item.kind === "entry") this.number(Number(item.quiet));
        else this.text(item.op).text(item.hash ?? null);
        this.number(item.revision)
          .number(item.time)
          .number(item.expiresAt ?? Number.POSITIVE_INFINITY);
        return this.text(item.key).text(item.agent).text(item.type).text(item.value);
    }
  }

  private number(value: number): this {
    if (this.used + 8 > BUFFER_BYTES) this.flush();
    // Adding 0 turns -0, which no store keeps, into 0.
    this.view.setFloat64(this.used, value + 0);
    this.used += 8;
    return this;
  }

  private text(text: string | null): this {
    if (text === null) return this.number(-1);
    const { length } = text;
    this.number(length);
    if (this.used + 2 * length > BUFFER_BYTES) this.flush();
    if (2 * length > BUFFER_BYTES) this.hash.update(text, "utf16le");
    else if (length > SHORT_TEXT) this.used += this.buffer.write(text, this.used, "utf16le");
    else for (let at = 0; at < length; at++, this.used += 2) this.view.setUint16(this.used, text.charCodeAt(at), true);
    return this;
  }

  private flush(): void {
    this.hash.update(this.buffer.subarray(0, this.used));
    this.used = 0;
  }
}
