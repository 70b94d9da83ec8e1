import { MemorySyncError } from "../../errors.js";
import type { Summary } from "../../storage/backend.js";
import { describeLocation } from "../../storage/location.js";
import type { Engine } from "../calls/engine.js";

/** The totals of a store that is about to be copied. A wrong path must not yield an empty copy and say "done". */
export async function summaryOfExisting({ store, readCounts }: Engine): Promise<Summary> {
  await readCounts.flush();
  const summary = await store.read((backend) => backend.summary());
  if (store.exists) return summary;
  const message = `There is no ${store.location.backend} store at ${describeLocation(store.location)}. Name the store with --path or --url.`;
  throw new MemorySyncError("not_found", message);
}
