import { invalid } from "../errors.js";
import type { Call } from "../memory/calls/call.js";
import { listOf, mismatch } from "../schemas/issues.js";
import { nearest } from "../schemas/nearest.js";
import type { Filter } from "./document.js";
import type { Answer } from "./find.js";
import { type FleetDocument, facet } from "./fleet-documents.js";
import { FleetIndex, findInFleet } from "./fleet-index.js";
import type { SearchReply, SearchResult } from "./result.js";
import { allOf, anyOf, type Query } from "./text/query.js";
import { snippetOf, titleOf } from "./text/snippet.js";

export interface SearchInput {
  query: string;
  match?: Query["match"] | undefined;
  type?: string | undefined;
  by?: string | undefined;
  tag?: string | undefined;
  min_confidence?: number | undefined;
  limit?: number | undefined;
}

const kinds = ["key", "finding", "task", "message"];

/** The keys, findings, tasks and mail that best answer a question. */
export async function search(call: Call, input: SearchInput): Promise<SearchReply> {
  const { query: text, match, type, by, tag, min_confidence: minConfidence, limit = 10 } = input;
  const facets: Filter["facets"] = [];
  if (by !== undefined) facets.push([facet.by(by)]);
  if (tag !== undefined) facets.push([facet.tag(tag)]);
  if (type !== undefined) facets.push([await facetOfType(call, type)]);
  const query = match === "all" ? allOf(text) : anyOf(text);
  const answer = await findInFleet(call, { text, query, filter: { facets, minConfidence }, limit });
  const { more, corrected, notice } = answer;
  const results = resultsOf(answer);
  return {
    results,
    more,
    ...(corrected.length > 0 && { corrected: Object.fromEntries(corrected) }),
    ...(notice && { notice }),
    ...(results.length === 0 && { hint: hintFor(input, query) }),
  };
}

export function resultsOf({ hits, query, corrected }: Answer<FleetDocument>): SearchResult[] {
  return hits.map(({ found, held }) => {
    const subject = found.subject();
    const isPartial = held < query.terms.length || corrected.length > 0;
    const texts = { title: titleOf(subject.title), snippet: snippetOf(found.body, query) };
    return { ...subject, ...texts, ...(isPartial && { partial: true }) };
  });
}

function hintFor(input: SearchInput, { terms, match }: Query): string {
  if (terms.length === 0) return "The query has no words. Symbols count only as part of a name, such as C++.";
  const filters = (["type", "by", "tag", "min_confidence"] as const).filter((name) => input[name] !== undefined);
  const steps = [
    filters.length > 0 && `leave out ${filters.join(" and ")}`,
    match === "all" && "leave out match, so that any word or a near spelling will do",
    terms.some(({ words }) => words.length > 1) && "give a part of an identifier, which otherwise must match whole",
  ].filter(Boolean);
  const nothing = filters.length > 0 ? "Nothing that passes the filters" : "Nothing";
  const lack = `${nothing} holds ${match} of those words.`;
  return `${lack} Try ${["the words that its writer would have used", ...steps].join(", or ")}.`;
}

async function facetOfType({ engine: { registry } }: Call, type: string): Promise<string> {
  if (kinds.includes(type)) return facet.kind(type);
  if ((await registry.load(type)).type) return facet.type(type);
  const known = [...kinds, ...(await registry.all()).map(({ name }) => name)];
  throw invalid("The type is not known", [mismatch(["type"], listOf(known), type, nearest(type, known))]);
}

/** Brings the whole index up to date, with its vectors if the settings name a model. */
export async function buildIndex(call: Call) {
  const { store, settings } = call.engine;
  const service = call.engine.service(FleetIndex);
  const model = settings.search?.model ?? null;
  const head = await store.head();
  if (!store.exists) return { documents: 0, embedded: 0, model };
  await service.index.ready(head, call);
  const embedded = (await (await service.meaning())?.embedAll(call)) ?? 0;
  return { documents: await service.index.inTurn(async (tables) => tables.count()), embedded, model };
}
