import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import type { Backend, BackendName, Snapshot } from "../../storage/backend.js";
import type { Call } from "../calls/call.js";
import { forFile, forPostgres } from "./backend-forms.js";
import { Digest } from "./digest.js";
import { withProgress } from "./progress.js";
import type { Loaded } from "./results.js";

/** Fills an empty store, reads it all back, and commits only if that is what went in. */
export async function verifiedLoad(
  call: Call,
  snapshot: Snapshot,
  target: { backend: Backend; name: BackendName },
  total?: number,
  beforeCommit?: () => Promise<void>,
): Promise<Loaded> {
  const trimmed = { changes: 0 };
  const sent = new Digest();
  let rows = total;
  const onProgress: Call["onProgress"] = (progress) => {
    rows = progress.done;
    call.onProgress?.(progress);
  };
  let pages = withProgress(snapshot, { signal: call.signal, onProgress }, "copy", total);
  if (target.name === "file") pages = forFile(pages, call.engine.settings.history ?? limits.history.file, trimmed);
  if (target.name === "postgres") pages = forPostgres(pages);

  await target.backend.load(sent.passing(pages), async (loaded) => {
    const found = new Digest();
    for await (const page of withProgress(loaded, call, "verify", (rows ?? 0) - trimmed.changes)) found.add(page);
    if (found.value() !== sent.value()) {
      throw new MemorySyncError("corrupt", "The copy did not read back as it was written, and was undone.");
    }
    await beforeCommit?.();
  });
  const { keys, changes, revision } = await target.backend.summary();
  return { keys, changes, changes_trimmed: trimmed.changes, revision };
}
