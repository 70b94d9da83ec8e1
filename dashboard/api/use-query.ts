import { useLayoutEffect, useState } from "preact/hooks";
import { asMemorySyncError, type MemorySyncError } from "../../src/errors.js";
import type { InputOf, OperationName, OutputOf } from "../../src/operations/table.js";
import { connection, type Kind, onChange } from "./feed.js";
import { call } from "./request.js";

/** With neither, it is still loading. With both, `data` is the last that loaded. */
export interface Query<Data> {
  data?: Data | undefined;
  error?: MemorySyncError | undefined;
}

type Load<Data> = (signal: AbortSignal) => Promise<Data>;

/** "moving" is loaded, but changing with nothing in the feed to say so. */
type Result = "loaded" | "moving" | "failed";

const LEAST_REST_MS = 600;
/** Leases run out, deadlines pass and mail is acknowledged with nothing in the feed to say so. */
const POLL_MS = 10_000;

/** Loads one at a time and rests in between, so a flood of changes costs the server a fixed share of its time. */
function keepFresh(refresh: () => Promise<Result>, kinds: readonly Kind[], signal: AbortSignal): void {
  let isBusy = false;
  let isStale = false;
  let hasFailed = false;
  const run = async () => {
    isStale = true;
    if (isBusy) return;
    isBusy = true;
    while (isStale && !signal.aborted) {
      isStale = false;
      const started = performance.now();
      const result = await refresh();
      hasFailed = result === "failed";
      isStale ||= result === "moving" && !document.hidden;
      const rest = Math.min(POLL_MS, Math.max(LEAST_REST_MS, 4 * (performance.now() - started)));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    isBusy = false;
  };
  void run();
  // What never changes is still tried again until it has loaded.
  const isDue = (kind?: Kind) => (kind === undefined ? hasFailed || kinds.length > 0 : kinds.includes(kind));
  const stopListening = onChange((kind) => isDue(kind) && run());
  const poll = setInterval(() => connection.value === "live" && isDue() && run(), POLL_MS);
  signal.addEventListener("abort", () => {
    stopListening();
    clearInterval(poll);
  });
}

/** Loads afresh when `key` changes, and again after each change of one of `kinds`, or for as long as it `isMoving`. */
export function useLoad<Data>(
  key: string,
  load: Load<Data>,
  kinds: readonly Kind[],
  isMoving?: (data: Data) => boolean,
): Query<Data> {
  const [state, setState] = useState<Query<Data> & { key?: string }>({});
  // Before the paint, so that the server works while the browser draws.
  useLayoutEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    let data: Data | undefined;
    const refresh = async (): Promise<Result> => {
      let error: MemorySyncError | undefined;
      try {
        data = await load(signal);
      } catch (thrown) {
        error = asMemorySyncError(thrown);
        if (error.code !== "unavailable") data = undefined;
      }
      if (!signal.aborted) setState({ key, data, error });
      if (error?.code === "unavailable") return "failed";
      return data !== undefined && isMoving?.(data) ? "moving" : "loaded";
    };
    keepFresh(refresh, kinds, signal);
    return () => ending.abort();
  }, [key]);
  return state.key === key ? state : {};
}

export function useQuery<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  kinds: readonly Kind[],
): Query<OutputOf<Name>> {
  return useLoad(name + JSON.stringify(input), (signal) => call(name, input, signal), kinds);
}
