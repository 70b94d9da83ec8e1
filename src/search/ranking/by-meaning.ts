import { compact, dot, type VectorSet } from "../meaning/vector-set.js";
import type { Collection } from "./collection.js";
import { bestFirst, type Candidate, candidateOf, idOf, Shortlist } from "./shortlist.js";

const EXAMPLES = 3;
/** With this few candidates, what they have in common is the topic, and not noise. */
const FEW_CANDIDATES = 20;
/** The cross-encoder's log odds run from about -11 to 11; cosines and word scores, from 0 to 1. */
const RERANKER_WEIGHT = 0.15;
/** The best few are more often right once they have been reranked. */
const FEEDBACK_WEIGHT = { first: 1, reranked: 2 };

export interface Meant extends Candidate {
  /** How like the candidates as a whole it is. Undefined where they are too few to tell. */
  typicality?: number | undefined;
}

interface Asked {
  vectors: VectorSet;
  question: Float32Array;
  terms: number;
  /** The least cosine of a document that holds none of the words. */
  related: number;
}

/** Adds the documents that are nearest in meaning to those found by words, and scores each by both. */
export function rankByMeaning(
  { views }: Collection,
  byWords: Candidate[],
  { vectors, question, terms, related }: Asked,
  size: number,
): Meant[] {
  const nearest = new Shortlist(size);
  vectors.compare(question, (id, similarity) => {
    if (similarity < related || similarity < nearest.floor) return;
    for (const view of views) {
      const document = view.find(id);
      if (document !== undefined) return nearest.offer(candidateOf(view, document, similarity, 0));
    }
  });
  const [best] = byWords;
  // The best by words scores 1, or less when it holds few of them.
  const scale = best ? Math.sqrt(best.held / terms) / best.score : 0;
  const byId = new Map<number, Meant>(nearest.best().map((found) => [idOf(found), { ...found, score: 0 }]));
  for (const found of byWords) byId.set(idOf(found), { ...found, score: scale * found.score });
  const probe = compact(question);
  for (const [id, candidate] of byId) {
    candidate.nearest = vectors.nearestIn(id, probe);
    if (candidate.nearest) candidate.score += dot(question, candidate.nearest.vector);
  }
  const candidates = [...byId.values()];
  const centre = candidates.length > FEW_CANDIDATES ? centreOf(candidates) : undefined;
  for (const candidate of candidates) {
    candidate.typicality = centre && candidate.nearest && dot(centre, candidate.nearest.vector);
  }
  return withFeedback(candidates, FEEDBACK_WEIGHT.first);
}

/** The first of `ranked` have been read by the reranker, and stay ahead of the rest. */
export function withReranking<Ranked extends Meant>(ranked: Ranked[], logOdds: number[]): Ranked[] {
  const read = logOdds.map((odds, at) => {
    const candidate = ranked[at] as Ranked;
    return { ...candidate, score: candidate.score + RERANKER_WEIGHT * odds };
  });
  return [...withFeedback(read, FEEDBACK_WEIGHT.reranked), ...ranked.slice(read.length)];
}

/** Rocchio's feedback: raises what is like the best few, beyond how all the candidates are alike. */
function withFeedback<Ranked extends Meant>(candidates: Ranked[], weight: number): Ranked[] {
  const centre = centreOf(candidates.sort(bestFirst).slice(0, EXAMPLES));
  for (const candidate of candidates) {
    const { nearest, typicality } = candidate;
    if (centre && nearest && typicality !== undefined)
      candidate.score += weight * (dot(centre, nearest.vector) - typicality);
  }
  return candidates.sort(bestFirst);
}

function centreOf(candidates: Candidate[]): Float32Array | undefined {
  const vectors = candidates.flatMap(({ nearest }) => (nearest ? [nearest.vector] : []));
  const centre = vectors[0] && new Float32Array(vectors[0].length);
  if (!centre) return undefined;
  for (const vector of vectors) {
    for (let at = 0; at < vector.length; at++)
      centre[at] = (centre[at] as number) + (vector[at] as number) / vectors.length;
  }
  return centre;
}
