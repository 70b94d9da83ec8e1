import type { OutputOf } from "../../operations/table.js";

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, Number.POSITIVE_INFINITY];

interface Tally {
  outcomes: Record<string, number>;
  /** Calls in each bucket alone; the exposition adds them up. */
  buckets: number[];
  seconds: number;
}

type Sample = [suffixAndLabels: string, value: number];

const family = (name: string, type: string, help: string, samples: Sample[]) =>
  `# HELP memory_sync_${name} ${help}\n# TYPE memory_sync_${name} ${type}\n` +
  samples.map(([rest, value]) => `memory_sync_${name}${rest} ${value}\n`).join("");

const gauge = (name: string, help: string, value: number) => family(name, "gauge", help, [["", value]]);

/** This process's counts, for Prometheus. No label holds text that a caller chose, so their number is fixed. */
export class Metrics {
  waits = 0;
  streams = 0;
  droppedStreams = 0;
  unauthorized = 0;
  private readonly calls = new Map<string, Tally>();

  /** A wait has no `ms`, as its length says nothing of the server. */
  countCall(operation: string, outcome: string, ms: number | undefined): void {
    let tally = this.calls.get(operation);
    if (!tally) {
      tally = { outcomes: {}, buckets: BUCKET_SECONDS.map(() => 0), seconds: 0 };
      this.calls.set(operation, tally);
    }
    tally.outcomes[outcome] = (tally.outcomes[outcome] ?? 0) + 1;
    if (ms === undefined) return;
    (tally.buckets[BUCKET_SECONDS.findIndex((bound) => ms <= bound * 1000)] as number)++;
    tally.seconds += ms / 1000;
  }

  /** Without `stats`, the store could not be read. */
  exposition(stats: OutputOf<"stats"> | undefined): string {
    const calls = [...this.calls];
    const outcomes = calls.flatMap(([operation, { outcomes }]) =>
      Object.entries(outcomes).map(([outcome, n]): Sample => [`{operation="${operation}",outcome="${outcome}"}`, n]),
    );
    return [
      family("calls_total", "counter", "Operations run, by error code or ok.", outcomes),
      family("call_seconds", "histogram", "Time taken by operations that did not wait.", calls.flatMap(histogram)),
      family("unauthorized_total", "counter", "Requests refused for want of a good token.", [["", this.unauthorized]]),
      family("dropped_streams_total", "counter", "Streams whose reader was too slow.", [["", this.droppedStreams]]),
      gauge("open_streams", "Change feeds being read.", this.streams),
      gauge("open_waits", "Calls and feeds that are waiting.", this.waits),
      gauge("store_up", "1 when the store can be read.", stats ? 1 : 0),
      ...(stats ? storeFamilies(stats) : []),
    ].join("");
  }
}

function histogram([operation, { buckets, seconds }]: [string, Tally]): Sample[] {
  let count = 0;
  const samples = BUCKET_SECONDS.map((bound, at): Sample => {
    count += buckets[at] as number;
    return [`_bucket{operation="${operation}",le="${Number.isFinite(bound) ? bound : "+Inf"}"}`, count];
  });
  return [...samples, [`_sum{operation="${operation}"}`, seconds], [`_count{operation="${operation}"}`, count]];
}

function storeFamilies(stats: OutputOf<"stats">): string[] {
  const tasks = Object.entries(stats.tasks).map(([state, count]): Sample => [`{state="${state}"}`, count]);
  return [
    gauge("keys", "Live keys.", stats.total_shared_keys),
    gauge("revision", "The store's last revision.", stats.revision),
    gauge("store_bytes", "The store's size.", stats.size_bytes),
    family("tasks", "gauge", "Tasks in each state.", tasks),
  ];
}
