import { pipeline } from "node:stream/promises";
import type { Summary } from "../../storage/backend.js";
import { isUserKey } from "../../storage/key-space.js";
import type { Call } from "../calls/call.js";
import { summaryOfExisting } from "./existing-store.js";
import { writeExportFile } from "./export-file.js";
import { closingLine, lineOf } from "./export-format.js";
import { withProgress } from "./progress.js";
import { type Exported, placeOf } from "./results.js";

export type ExportStream = NodeJS.WritableStream | WritableStream;

/** Writes one snapshot of the store to a file (by its absolute path) or a stream, while agents go on writing. */
export async function exportStore(call: Call, to: string | ExportStream): Promise<Exported> {
  const { store } = call.engine;
  const summary = await summaryOfExisting(call.engine);
  const file = typeof to === "string" ? to : null;
  const exported = { from: placeOf(store.location), file, keys: 0, changes: 0, revision: 0 };
  const text = textOf(call, summary, exported);
  if (typeof to === "string") await writeExportFile(to, text, store.location);
  else await pipeline(text, to as NodeJS.WritableStream);
  return exported;
}

async function* textOf(call: Call, { keys, changes, now }: Summary, exported: Exported): AsyncGenerator<string> {
  const snapshot = await call.engine.store.read(async (backend) => backend.snapshot());
  let lines = 1;
  for await (const page of withProgress(snapshot, call, "export", keys + changes)) {
    let text = "";
    for (const item of page) {
      if (item.kind === "header") exported.revision = item.revision;
      else if (item.kind === "change") exported.changes++;
      else if (item.kind === "entry" && isUserKey(item.key) && (item.expiresAt ?? now + 1) > now) exported.keys++;
      text += lineOf(item);
    }
    lines += page.length;
    yield text;
  }
  yield closingLine(lines);
}
