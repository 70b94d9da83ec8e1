import type { ChangeView } from "../../fleet/change-feed.js";
import type { Connection } from "../../operations/connection.js";
import type { InputOf } from "../../operations/table.js";

export interface WatchOptions extends Pick<InputOf<"changes">, "prefix" | "kind"> {
  /** A revision to go on from; by default, now. */
  after?: number | undefined;
  /** Ends the iteration, as closing the memory does. */
  signal?: AbortSignal | undefined;
}

/** Every change, once and in order. */
export function watch(
  connection: Connection,
  agent: string | undefined,
  { after, signal, ...filter }: WatchOptions = {},
): AsyncGenerator<ChangeView, void> {
  const next = (from: InputOf<"changes">) => connection.call("changes", { ...filter, ...from }, { agent, signal });
  // Asked for now, not at the first iteration, so that nothing written after this call is missed.
  const first = next(after === undefined ? { from_now: true } : { after });
  first.catch(() => {});

  return (async function* follow() {
    const hasEnded = () => signal?.aborted || connection.closed;
    try {
      for (let page = await first; ; page = await next({ after: page.cursor, wait: 25 })) {
        for (const change of page.changes) {
          if (signal?.aborted) return;
          yield change;
        }
        if (hasEnded()) return;
      }
    } catch (error) {
      if (!hasEnded()) throw error;
    }
  })();
}
