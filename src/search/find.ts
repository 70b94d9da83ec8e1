import type { CallOptions } from "../memory/calls/call.js";
import type { Entry } from "../storage/backend.js";
import type { Document, Filter } from "./document.js";
import { type Hit, LiveHits, type Wanted } from "./live-hits.js";
import type { Meaning, Sense } from "./meaning/meaning.js";
import { passagesOf } from "./meaning/passages.js";
import { type Meant, rankByMeaning, withReranking } from "./ranking/by-meaning.js";
import { holds, rankByWords } from "./ranking/by-words.js";
import { Collection } from "./ranking/collection.js";
import { examplesAmong, withFeedback } from "./ranking/feedback.js";
import { findTerms } from "./ranking/find-terms.js";
import { type Candidate, settleNearTies } from "./ranking/shortlist.js";
import type { SearchIndex, Tables } from "./search-index.js";
import { countHeld, isExact, type Query } from "./text/query.js";

export interface Request<Found> extends Wanted<Found> {
  text: string;
  query: Query;
  limit: number;
  /** All that the caller may see, which `filter` narrows. */
  visible: Filter;
  /** Of the best, those that hold fewer of the terms than this are left out, unread. */
  leastHeld?: number | undefined;
  meaning?: Meaning | undefined;
  /**
   * For a caller whose time must not grow with the store. With a long way to catch up, only these entries are indexed
   * first. A word's matches are read only so far, and there is no feedback, spelling or reranking.
   */
  inHaste?: { ifFarBehind: () => Promise<Entry[]> } | undefined;
  /** Whether a recent change to this key may be left out of the index for now, which saves a write. */
  mayWait?: ((key: string) => boolean) | undefined;
}

export interface Answer<Found> {
  hits: Hit<Found>[];
  more: boolean;
  /** With its misspelt words put right. */
  query: Query;
  corrected: [typed: string, used: string][];
  notice?: string | undefined;
  /** What `mayWait` left unsearched. */
  unindexed?: Entry[] | undefined;
}

/** How many of the best by words, and by meaning, get a closer look. */
const SHORTLIST = 200;
/** Something is always nearest in meaning. Below this cosine it is not a result, and a briefing has no room for guesses. */
const RELATED = { asked: 0.2, unasked: 0.35 };
const SPARE = 20;
const MATCHES_IN_HASTE = 200;
/** About as much as the reranker reads in half a second on one core. */
const RERANKED = { passages: 100, characters: 40_000 };

/** One search, from catching up to the final order. */
export async function find<Found extends Document>(
  index: SearchIndex<Found>,
  request: Request<Found>,
  { signal, onProgress }: CallOptions,
): Promise<Answer<Found>> {
  const { text, query, limit, inHaste, mayWait } = request;
  const head = await index.store.head();
  if (!index.store.exists || query.terms.length === 0) return { hits: [], more: false, query, corrected: [] };
  // Nothing is like an identifier but itself.
  const meaning = query.match === "any" && !query.terms.every(isExact) ? request.meaning : undefined;
  const options = { signal, onProgress, inHaste: inHaste !== undefined };
  for (;;) {
    const { tables: asItIs, unindexed } = (mayWait && (await index.nearlyReady(head, mayWait))) ?? {};
    const ready = asItIs ?? (await index.ready(head, options, inHaste?.ifFarBehind));
    const outcome = await meaning?.senseOf(text, options);
    let [sense, notice] = typeof outcome === "string" ? [undefined, outcome] : [outcome, undefined];
    const reranks = sense !== undefined && meaning?.settings.rerank === true && !inHaste;
    const count = Math.max(limit + 1, reranks ? RERANKED.passages : 0);
    const ranking = await index.inTurn(async (tables) =>
      // A cache that was replaced meanwhile starts empty, and must not answer yet.
      tables === ready
        ? tables.reading(() => rank(index, tables, request, { sense, count, now: head.now }))
        : undefined,
    );
    if (!ranking) continue;
    let { hits } = ranking;
    if (sense && !ranking.hasMeaning) notice = "Only words were compared. Another process has changed the model.";
    else if (reranks && hits.length > 1) {
      const logOdds = await (meaning as Meaning).rerank(text, passagesToRerank(text, hits), options);
      if (typeof logOdds === "string") notice = logOdds;
      else hits = settleNearTies(withReranking(hits as Hit<Found, Meant>[], logOdds));
    }
    const shown = hits.slice(0, limit);
    for (const hit of shown) hit.held ||= countHeld(ranking.query, [hit.found.title, hit.found.body]);
    return {
      hits: shown,
      more: hits.length > limit,
      query: ranking.query,
      corrected: ranking.corrected,
      notice,
      unindexed,
    };
  }
}

async function rank<Found extends Document>(
  index: SearchIndex<Found>,
  tables: Tables,
  request: Request<Found>,
  { sense, count, now }: { sense: Sense | undefined; count: number; now: number },
) {
  const { filter, visible, inHaste, leastHeld } = request;
  const { match } = request.query;
  const isQuestion = match === "any" && !inHaste;
  const collection = new Collection(tables.segments.views(filter, now));
  const everything = () => new Collection(tables.segments.views(visible, now));
  const correcting = isQuestion && collection.size > 0 ? { spellings: tables.spellings, everything } : undefined;
  const { terms, corrected } = findTerms(collection, request.query.terms, inHaste && MATCHES_IN_HASTE, correcting);
  const query = { match, terms };
  const present = terms.filter((term) => term.count > 0);
  const live = new LiveHits(index, tables, query, request);
  const vectors = sense?.vectorsIn(tables);
  const answer = { hits: [] as Hit<Found>[], query, corrected, hasMeaning: vectors !== undefined };
  if (match === "all" && present.length < terms.length) return answer;

  const related = inHaste ? RELATED.unasked : RELATED.asked;
  const getsCloserLook = vectors !== undefined || (isQuestion && present.length > 1);
  // Again with a longer list, if too many turn out to be copies or to have changed.
  for (let size = Math.max(count + SPARE, getsCloserLook ? SHORTLIST : 0); ; size *= 8) {
    let ranked: Candidate[] = rankByWords(collection, present, match, size);
    if (leastHeld)
      ranked = ranked.slice(0, size - SPARE).filter((candidate) => holds(candidate, collection, present, leastHeld));
    const examples = isQuestion ? await live.first(examplesAmong(ranked, present.length), size) : [];
    if (examples.length > 0) ranked = withFeedback(collection, ranked, examples, present.length);
    if (sense && vectors)
      ranked = rankByMeaning(
        collection,
        ranked,
        { vectors, question: sense.vector, terms: terms.length, related },
        size,
      );
    answer.hits = await live.first(settleNearTies(ranked), count);
    if (answer.hits.length === count || ranked.length < size) return answer;
  }
}

function passagesToRerank(question: string, hits: Hit<Document>[]): string[] {
  const passages: string[] = [];
  let characters = 0;
  for (const { found, nearest } of hits.slice(0, RERANKED.passages)) {
    const own = passagesOf(found);
    const passage = own[nearest?.passage ?? 0] ?? (own[0] as string);
    passages.push(passage);
    characters += question.length + passage.length;
    if (characters > RERANKED.characters) break;
  }
  return passages;
}
