import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { MemorySyncError, messageOf } from "../../errors.js";
import { limits } from "../../limits.js";
import type { CallOptions } from "../../memory/calls/call.js";

export interface RemoteFile {
  url: string;
  bytes: number;
  sha256: string;
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/**
 * Fetches a file to `path`, going on from where an earlier try stopped. Processes that do so at once write the same
 * bytes to the same places.
 */
export async function download(file: RemoteFile, path: string, step: string, options: CallOptions): Promise<void> {
  if (existsSync(path)) return;
  const partial = `${path}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await fetchRest(file, partial, step, options);
    if ((await sha256Of(partial)) !== file.sha256) {
      await rm(partial);
      throw new Error("what arrived is not the file that was published");
    }
    await rename(partial, path);
  } catch (error) {
    options.signal?.throwIfAborted();
    // Another process finished first.
    if (existsSync(path)) return rm(partial, { force: true });
    const reason = (error as { cause?: { code?: string } }).cause?.code ?? messageOf(error);
    const message = `The model could not be downloaded from ${new URL(file.url).origin} (${reason}). Another try goes on from where this one stopped.`;
    throw new MemorySyncError("unavailable", message);
  }
}

async function fetchRest(
  { url, bytes }: RemoteFile,
  partial: string,
  step: string,
  { signal, onProgress }: CallOptions,
) {
  const handle = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  const stalled = new AbortController();
  const watchdog = setTimeout(() => stalled.abort(new Error("nothing is arriving")), limits.embeddingWaitMs.download);
  try {
    let { size: done } = await handle.stat();
    if (done >= bytes) return;
    const response = await fetch(url, {
      headers: done > 0 ? { range: `bytes=${done}-` } : {},
      signal: AbortSignal.any([stalled.signal, ...(signal ? [signal] : [])]),
    });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    if (response.status !== 206) done = 0;
    for await (const chunk of response.body) {
      done += (await handle.write(chunk, 0, chunk.length, done)).bytesWritten;
      if (done > bytes) return;
      watchdog.refresh();
      onProgress?.({ step, done, total: bytes });
    }
    if (done < bytes) throw new Error("it ended early");
  } finally {
    clearTimeout(watchdog);
    await handle.close();
  }
}
