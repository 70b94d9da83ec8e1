import { invalid } from "../errors.js";
import { mayRead } from "../fleet/mail/message.js";
import type { Call } from "../memory/calls/call.js";
import type { Engine } from "../memory/calls/engine.js";
import { listOf, mismatch } from "../schemas/issues.js";
import { nearest } from "../schemas/nearest.js";
import { prefixRange } from "../storage/key-space.js";
import type { Filter } from "./document.js";
import { FINDINGS, type FleetDocument, facet, fleetCorpus, type Subject } from "./fleet-documents.js";
import { type Query, SearchIndex } from "./search-index.js";
import { snippetOf, titleOf } from "./snippet.js";
import { allOf, anyOf } from "./terms.js";

export type SearchResult = Subject & { snippet: string };
export type FindingResult = Extract<SearchResult, { kind: "finding" }>;

export interface SearchInput {
  query: string;
  type?: string | undefined;
  by?: string | undefined;
  tag?: string | undefined;
  min_confidence?: number | undefined;
  limit?: number | undefined;
}

const kinds = ["key", "finding", "task", "message"];

/** As many of the newest findings as stand in for the rest while a large store has no index. */
const LATEST_FINDINGS = 100;

class FleetIndex extends SearchIndex<FleetDocument> {
  constructor({ store }: Engine) {
    super(store, fleetCorpus);
  }
}

/** Keys, findings, tasks and mail that hold every word of the query, best first. */
export async function search(call: Call, input: SearchInput): Promise<{ results: SearchResult[]; more: boolean }> {
  const { query, type, by, tag, min_confidence: minConfidence, limit = 10 } = input;
  const { access, agent } = call.caller;
  const facets: Filter["facets"] = [];
  if (type !== undefined) facets.push([await facetOfType(call, type)]);
  if (by !== undefined) facets.push([facet.by(by)]);
  if (tag !== undefined) facets.push([facet.tag(tag)]);
  // In the index too, so that others' mail takes no place among the results.
  if (access !== "admin") facets.push([facet.anyReader, ...(agent === undefined ? [] : [facet.reader(agent)])]);
  const filter = { facets, minConfidence, onlyFeatured: type === "finding" };
  return find(call, { terms: allOf(query), filter, limit });
}

/**
 * Findings that share any telling word with a text, best first. It never waits for a large store to be indexed:
 * until a search has done that, it looks among the newest findings.
 */
export async function relatedFindings(call: Call, text: string, limit: number): Promise<FindingResult[]> {
  const latest = { ...prefixRange(FINDINGS), reverse: true, limit: LATEST_FINDINGS };
  const ifFarBehind = async () => (await call.engine.store.scan(latest)).entries;
  const { results } = await find(call, {
    terms: anyOf(text),
    filter: { facets: [], onlyFeatured: true },
    limit,
    ifFarBehind,
  });
  return results as FindingResult[];
}

async function find(call: Call, query: Omit<Query<FleetDocument>, "allows">) {
  const allows = ({ message }: FleetDocument) => !message || mayRead(call.caller, message);
  const { hits, more } = await call.engine.service(FleetIndex).find({ ...query, allows }, call);
  const results = hits.map((hit): SearchResult => {
    const subject = hit.subject();
    return { ...subject, title: titleOf(subject.title), snippet: snippetOf(hit.body, query.terms) };
  });
  return { results, more };
}

async function facetOfType({ engine: { registry } }: Call, type: string): Promise<string> {
  if (kinds.includes(type)) return facet.kind(type);
  if ((await registry.load(type)).type) return facet.type(type);
  const known = [...kinds, ...(await registry.all()).map(({ name }) => name)];
  throw invalid("The type is not known", [mismatch(["type"], listOf(known), type, nearest(type, known))]);
}
