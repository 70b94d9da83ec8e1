import type { SearchSettings } from "../../config/search-settings.js";
import { MemorySyncError, messageOf } from "../../errors.js";
import type { CallOptions } from "../../memory/calls/call.js";
import { retryWhileBusy } from "../../storage/local/lock-wait.js";
import type { Document } from "../document.js";
import { isStampOf } from "../index-tables.js";
import type { SearchIndex, Tables } from "../search-index.js";
import { endpointEmbedder } from "./endpoint.js";
import { fingerprint, SAMPLE_TEXT } from "./fingerprint.js";
import { localEmbedder, localReranker } from "./local-models.js";
import type { Embedder, Loading, Reranker } from "./model.js";
import { passagesOf } from "./passages.js";
import { compact, unit, VectorSet } from "./vector-set.js";
import { digestOf, type Embedded, type Vectors } from "./vectors.js";

/** Passages in one request, and between two saves. */
const BATCH = 32;
/** How many batches a caller embeds before it is answered. */
const CATCH_UP = { search: 8, briefing: 1 };
/** After a failure, words answer for this long, so that each search does not wait to fail again. */
const REST_MS = 30_000;
/** A command has ended by then, so only a process that stays works through a backlog. */
const BACKGROUND_DELAY_MS = 1000;
const RESERVED_MS = 60_000;

/** A question as the model sees it. */
export interface Sense {
  vector: Float32Array;
  /** Undefined if another process has changed the model since. Call it within a snapshot of the index. */
  vectorsIn(tables: Tables): VectorSet | undefined;
}

function embedderFor({ url, model, key_env }: SearchSettings): Embedder {
  if (url === undefined) return localEmbedder;
  const key = key_env === undefined ? undefined : process.env[key_env]?.trim();
  if (key_env === undefined || key) return endpointEmbedder(url, model, key);
  throw new MemorySyncError("unavailable", "The variable that search.key_env names is not set in this process.");
}

/** Keeps an index's vectors up to date, and turns questions into vectors. */
export class Meaning {
  private readonly closing = new AbortController();
  private loaded: VectorSet | undefined;
  private background: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly failures = new Map<"model" | "reranker", { until: number; message: string }>();

  constructor(
    private readonly index: SearchIndex<Document>,
    readonly settings: SearchSettings,
  ) {}

  /** The question's sense or, while the model is away or far behind, a sentence that says so. */
  async senseOf(question: string, options: Loading): Promise<Sense | string> {
    const sense = await this.unlessAway("model", options, async () => {
      const { vector, model } = await this.begin(question, options);
      const batches = options.inHaste ? CATCH_UP.briefing : CATCH_UP.search;
      const waiting = await this.inTurn((vectors) => vectors.pending(batches * BATCH + 1).length);
      let isDone = waiting === 0;
      for (let left = waiting > batches * BATCH ? 0 : batches; left > 0 && !isDone; left--) {
        isDone = (await this.embedBatch(model, vector.length, options)).isLast;
      }
      if (isDone) return { vector, vectorsIn: (tables: Tables) => this.vectorsIn(tables, model, vector.length) };
      this.continueLater(model, vector.length);
      return "The model has not read everything yet. The operation index brings it up to date.";
    });
    return typeof sense === "string" ? `Only words were compared. ${sense}` : sense;
  }

  /** The reranker's scores, or a sentence that says why there are none. */
  async rerank(...[question, passages, options]: Parameters<Reranker>): Promise<number[] | string> {
    const scores = await this.unlessAway("reranker", options, () => localReranker(question, passages, options));
    return typeof scores === "string" ? `The results were not reranked. ${scores}` : scores;
  }

  /** Fetches the models and embeds all that is waiting. Gives how many documents it embedded. */
  async embedAll(options: CallOptions): Promise<number> {
    const { vector, model } = await this.begin("What is here?", options);
    if (this.settings.rerank) await localReranker("", [], options);
    this.failures.clear();
    const total = await this.inTurn((vectors) => vectors.countPending());
    let [done, embedded] = [0, 0];
    // Writers that never pause must not keep it going.
    for (let isLast = total === 0; !isLast && done < total; ) {
      const batch = await this.embedBatch(model, vector.length, options);
      [isLast, done, embedded] = [batch.isLast, done + batch.taken, embedded + batch.embedded];
      options.onProgress?.({ step: "embed", done: Math.min(done, total), total });
    }
    return embedded;
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.closing.abort();
    await this.background;
  }

  /** Embeds a question, and drops the vectors of any other model. */
  private async begin(text: string, options: Loading) {
    const embedder = embedderFor(this.settings);
    const texts = [text.toWellFormed(), ...(embedder.mayChange ? [SAMPLE_TEXT] : [])];
    const [asked, sample] = await embedder.embed(texts, { ...options, isQuestion: true });
    const vector = unit(asked as Float32Array);
    const name = `${embedder.id} ${vector.length}`;
    const model = await this.inTurn((vectors) => {
      const model = sample ? fingerprint(name, sample, vectors.model()) : name;
      vectors.startWith(model);
      return model;
    });
    return { vector, model };
  }

  private async embedBatch(model: string, width: number, options: Loading) {
    const { store, corpus } = this.index;
    const { pending, source } = await this.inTurn((source) => ({ pending: source.pending(BATCH + 1), source }));
    const { entries } = await store.getPage(pending.slice(0, BATCH).map(({ key }) => key));
    const documents: (Omit<Embedded, "vectors"> & { passages: string[] })[] = [];
    let taken = 0;
    for (let passages = 0; taken < entries.length && passages < BATCH; taken++) {
      const [entry, stamp] = [entries[taken], pending[taken] as (typeof pending)[number]];
      // One that has changed since will be indexed again.
      const document = entry && isStampOf(stamp, entry) && corpus.documentOf(entry);
      if (!document) continue;
      const own = passagesOf(document);
      documents.push({ id: stamp.id, digest: digestOf(document), passages: own });
      passages += own.length;
    }
    const texts = documents.flatMap(({ passages }) => passages);
    const all = texts.length > 0 ? (await embedderFor(this.settings).embed(texts, options)).map(compact) : [];
    const isSameModel = all.every(({ length }) => length === width);
    const embedded = documents.map(({ passages, ...ids }) => ({ ...ids, vectors: all.splice(0, passages.length) }));
    const through = pending[taken - 1]?.id ?? 0;
    // Ids mean something else in a cache that was made afresh meanwhile.
    const save = (vectors: Vectors) => vectors === source && vectors.save(model, embedded, through);
    if (!isSameModel || !(await this.inTurn(save))) {
      throw new MemorySyncError(
        "conflict",
        "The model was changed while it was indexing. Give every process the same search settings.",
      );
    }
    return { taken, embedded: embedded.length, isLast: taken === pending.length };
  }

  private continueLater(model: string, width: number): void {
    const { signal } = this.closing;
    const work = async () => {
      for (let held: number | undefined = 0; !signal.aborted; ) {
        const before: number = held;
        held = await this.inTurn((vectors) => vectors.reserve(before, RESERVED_MS));
        if (held === undefined || (await this.embedBatch(model, width, { signal })).isLast) return;
      }
    };
    this.timer ??= setTimeout(() => {
      // The next search meets the same trouble, and reports it.
      this.background = work()
        .catch(() => {})
        .finally(() => {
          this.timer = undefined;
        });
    }, BACKGROUND_DELAY_MS).unref();
  }

  private vectorsIn({ vectors }: Tables, model: string, width: number): VectorSet | undefined {
    if (vectors.model() !== model) return undefined;
    if (this.loaded?.source !== vectors || this.loaded.model !== model)
      this.loaded = new VectorSet(vectors, model, width);
    this.loaded.refresh();
    return this.loaded;
  }

  private async unlessAway<T>(
    part: "model" | "reranker",
    options: Loading,
    work: () => Promise<T>,
  ): Promise<T | string> {
    const failure = this.failures.get(part);
    if (failure && performance.now() < failure.until) return failure.message;
    try {
      return await work();
    } catch (error) {
      options.signal?.throwIfAborted();
      const message = messageOf(error);
      // A briefing gives up sooner than a search would.
      if (!options.inHaste) this.failures.set(part, { until: performance.now() + REST_MS, message });
      return message;
    }
  }

  private inTurn<T>(work: (vectors: Vectors) => T): Promise<T> {
    return this.index.inTurn((tables) => retryWhileBusy(tables.path, () => work(tables.vectors)));
  }
}
