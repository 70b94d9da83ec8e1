import { hasCode, type Issue, type MemorySyncError } from "../../errors.js";
import { mostIssues, show } from "../../schemas/issues.js";
import { newestOf, type RecordType } from "../../schemas/record-type.js";
import type { Entry } from "../../storage/backend.js";
import { FIRST_USER_KEY } from "../../storage/key-space.js";
import type { Call } from "../calls/call.js";
import { recordAt, typeNameOf } from "./stored-record.js";

/** Reads every stored record of a type as it would read under a new version, a page at a time. */
export class Trial {
  checked = 0;
  /** Records that the new version would make unreadable. */
  failed = 0;
  /** Records that do not read at the newest version as it is. */
  failedBefore = 0;
  /** Why the first few failed. */
  readonly issues: Issue[] = [];
  private cursor = 0;

  constructor(
    private readonly call: Call,
    private readonly before: RecordType,
    private readonly after: RecordType,
  ) {}

  async scan(): Promise<this> {
    const { store } = this.call.engine;
    this.cursor = (await store.head()).revision;
    this.checked = this.failedBefore = 0;
    for await (const page of store.pages({ start: FIRST_USER_KEY })) {
      this.call.signal?.throwIfAborted();
      for (const entry of page) if (this.isOfType(entry)) await this.try(entry);
      this.call.onProgress?.({ step: "Trying stored records", done: this.checked });
    }
    return this;
  }

  /** Tries the records that have been written since the scan began, or since the last call. */
  async catchUp(): Promise<void> {
    const { store } = this.call.engine;
    const { revision, floor } = await store.head();
    if (floor > this.cursor) return void (await this.scan());
    while (this.cursor < revision) {
      const query = { after: this.cursor, limit: 1000, start: FIRST_USER_KEY };
      const page = await store
        .read((backend) => backend.changes(query))
        .catch((error: MemorySyncError) => {
          if (error.details?.oldest_cursor === undefined) throw error;
        });
      if (!page) return void (await this.scan());
      const written = page.changes.filter(({ type, value }) => value !== null && this.isOfType({ type, value }));
      for (const key of new Set(written.map((change) => change.key))) {
        const [entry] = (await store.get([key])).entries;
        if (entry && this.isOfType(entry)) await this.try(entry);
      }
      this.cursor = page.cursor;
    }
  }

  private isOfType(entry: Pick<Entry, "type" | "value">): boolean {
    const { name } = this.before;
    return (entry.type !== null || entry.value.includes(name)) && typeNameOf(entry) === name;
  }

  private async try(entry: Entry): Promise<void> {
    this.checked++;
    const problems = await problemsOf(this.after, entry);
    if (!problems) return;
    if (await problemsOf(this.before, entry)) return void this.failedBefore++;
    this.failed++;
    for (const issue of this.issues.length < mostIssues / 5 ? problems.slice(0, 5) : []) {
      this.issues.push({ ...issue, message: `In the stored record ${show(entry.key)}: ${issue.message}` });
    }
  }
}

async function problemsOf(type: RecordType, entry: Entry): Promise<Issue[] | undefined> {
  try {
    await recordAt(type, entry, newestOf(type).major);
    return undefined;
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    return error.issues;
  }
}
