import { MemorySyncError } from "../../errors.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import { backOff } from "../../time/back-off.js";
import { hashOf } from "../postings/segment.js";
import type { Embedder, Loading } from "./model.js";

const BUSY = [429, 500, 502, 503, 504];
const TRIES = 3;
const REFUSED = [400, 413, 422];
/** In characters. A text this short was not refused for its length. */
const SHORT = 100;
/** Stands in for a stored text that is refused however short, which is then found by its words alone. */
const BLANK = "-";
const TOO_MUCH = Symbol("too much");

/** A server that answers as OpenAI's `/embeddings` does, such as Ollama, vLLM or llama.cpp. */
export function endpointEmbedder(url: string, model: string, key: string | undefined): Embedder {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(?:\/embeddings)?\/*$/, "/embeddings");
  // The rest of an address, and whatever a server says back, may hold a key.
  const failure = (what: string) =>
    new MemorySyncError("unavailable", `The embeddings endpoint at ${address.origin} ${what}.`);

  async function post(input: string[], { signal, inHaste, isQuestion }: Loading): Promise<unknown> {
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const { query, batch, briefing } = limits.embeddingWaitMs;
    const waitMs = inHaste ? briefing : isQuestion ? query : batch;
    for (let tries = 1; ; tries++) {
      const patience = AbortSignal.timeout(waitMs);
      const { status, text } = await fetch(address, {
        ...{ method: "POST", headers, body: JSON.stringify({ model, input }), redirect: "manual" },
        signal: AbortSignal.any([patience, ...(signal ? [signal] : [])]),
      })
        .then(async (response) => ({ status: response.status, text: await response.text() }))
        .catch((error) => {
          signal?.throwIfAborted();
          if (patience.aborted) throw failure(`did not answer in ${waitMs / 1000} s`);
          throw failure(`cannot be reached (${error.cause?.code ?? "the request failed"})`);
        });
      if (status === 200)
        return Promise.resolve(text)
          .then(JSON.parse)
          .catch(() => undefined);
      const [only = ""] = input;
      const hasLess = input.length > 1 || only.length > SHORT || (!isQuestion && only !== BLANK);
      if (REFUSED.includes(status) && hasLess) return TOO_MUCH;
      if (inHaste || tries === TRIES || !BUSY.includes(status)) {
        const check =
          status === 401 || status === 403 ? "the key that search.key_env names" : "search.url and search.model";
        throw failure(`answered with status ${status}${BUSY.includes(status) ? "" : `. Check ${check}`}`);
      }
      await backOff(tries, { firstMs: 500, longestMs: 4000 }, signal);
    }
  }

  /** Servers have limits of their own, and one text past them must not stop all that come after it. */
  async function embed(texts: string[], options: Loading): Promise<Float32Array[]> {
    const reply = await post(texts, options);
    if (reply === TOO_MUCH) {
      const [only = ""] = texts;
      const less = only.length > SHORT ? only.slice(0, only.length / 2).toWellFormed() : BLANK;
      if (texts.length === 1) return embed([less], options);
      const half = Math.ceil(texts.length / 2);
      return [...(await embed(texts.slice(0, half), options)), ...(await embed(texts.slice(half), options))];
    }
    const rows = isObject(reply) && Array.isArray(reply.data) ? reply.data.filter(isObject) : [];
    const vectors = texts.map((_, at) => rows.find(({ index }, place) => (index ?? place) === at)?.embedding);
    const width = (vectors[0] as unknown[] | undefined)?.length;
    const isVector = (vector: unknown) =>
      Array.isArray(vector) && vector.length > 0 && vector.length === width && vector.every(Number.isFinite);
    if (!vectors.every(isVector)) throw failure("did not answer with a vector for each text");
    return vectors.map((vector) => Float32Array.from(vector as number[]));
  }

  return { id: `${model} ${hashOf(address.origin + address.pathname)}`, mayChange: true, embed };
}
