import { MemorySyncError } from "../../errors.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import { backOff } from "../../time/back-off.js";
import { hashOf } from "../postings/segment.js";
import type { Embedder, Loading } from "./model.js";

const BUSY = [429, 500, 502, 503, 504];
const TRIES = 3;

/** A server that answers as OpenAI's `/embeddings` does, such as Ollama, vLLM or llama.cpp. */
export function endpointEmbedder(url: string, model: string, keyVariable: string | undefined): Embedder {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(?:\/embeddings)?\/*$/, "/embeddings");
  // The rest of an address, and whatever a server says back, may hold a key.
  const failure = (what: string) =>
    new MemorySyncError("unavailable", `The embeddings endpoint at ${address.origin} ${what}.`);

  async function post(input: string[], { signal, inHaste }: Loading): Promise<unknown> {
    const key = keyVariable === undefined ? undefined : process.env[keyVariable]?.trim();
    if (keyVariable !== undefined && !key) throw failure(`needs the key in ${keyVariable}, which is not set`);
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const { query, batch, briefing } = limits.embeddingWaitMs;
    const waitMs = inHaste ? briefing : input.length > 1 ? batch : query;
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
      if (inHaste || tries === TRIES || !BUSY.includes(status)) {
        const check =
          status === 401 || status === 403 ? "the key that search.key_env names" : "search.url and search.model";
        throw failure(`answered with status ${status}${BUSY.includes(status) ? "" : `. Check ${check}`}`);
      }
      await backOff(tries, { firstMs: 500, longestMs: 4000 }, signal);
    }
  }

  return {
    id: `${model} ${hashOf(address.origin + address.pathname)}`,
    async embed(texts, options) {
      const reply = await post(texts, options);
      const rows = isObject(reply) && Array.isArray(reply.data) ? reply.data.filter(isObject) : [];
      const vectors = texts.map((_, at) => rows.find(({ index }, place) => (index ?? place) === at)?.embedding);
      const width = (vectors[0] as unknown[] | undefined)?.length;
      const isVector = (vector: unknown) =>
        Array.isArray(vector) && vector.length > 0 && vector.length === width && vector.every(Number.isFinite);
      if (!vectors.every(isVector)) throw failure("did not answer with a vector for each text");
      return vectors.map((vector) => Float32Array.from(vector as number[]));
    },
  };
}
