import { compact, dot, type VectorSet } from "../meaning/vector-set.js";
import type { Collection } from "./collection.js";
import { bestFirst, type Candidate, candidateOf, idOf, Shortlist } from "./shortlist.js";

/** Something is always nearest. Below this cosine, a text that holds none of the words is not a result. */
const RELATED = 0.25;
const EXAMPLES = 3;
/** With this few candidates, what they have in common is the topic, and not noise. */
const FEW_CANDIDATES = 20;
/** The cross-encoder's log odds run from about -11 to 11; cosines and word scores, from 0 to 1. */
const RERANKER_WEIGHT = 0.12;
const LEAST_LOG_ODDS = -12;

export interface Meant extends Candidate {
  /** Its score before feedback. */
  evidence: number;
}

/** Adds the documents that are nearest in meaning to those found by words, and scores each by both. */
export function rankByMeaning(
  { views }: Collection,
  byWords: Candidate[],
  { vectors, question }: { vectors: VectorSet; question: Float32Array },
  size: number,
): Meant[] {
  const nearest = new Shortlist(size);
  vectors.compare(question, (id, similarity) => {
    if (similarity < RELATED || similarity < nearest.floor) return;
    for (const view of views) {
      const document = view.find(id);
      if (document !== undefined) return nearest.offer(candidateOf(view, document, similarity, 0));
    }
  });
  const best = byWords[0]?.score ?? 1;
  const byId = new Map(nearest.best().map((candidate) => [idOf(candidate), { ...candidate, score: 0 }]));
  for (const candidate of byWords) byId.set(idOf(candidate), { ...candidate, score: candidate.score / best });
  const probe = compact(question);
  return withFeedback(
    Array.from(byId, ([id, candidate]) => {
      const nearest = vectors.nearestIn(id, probe);
      return { ...candidate, nearest, evidence: candidate.score + (nearest ? dot(question, nearest.vector) : 0) };
    }),
  );
}

/** The first of `ranked` have been read by the reranker, and stay ahead of the rest. */
export function withReranking<Ranked extends Meant>(ranked: Ranked[], logOdds: number[]): Ranked[] {
  const read = logOdds.map((odds, at) => {
    const candidate = ranked[at] as Ranked;
    return { ...candidate, evidence: candidate.evidence + RERANKER_WEIGHT * (odds - LEAST_LOG_ODDS) };
  });
  return [...withFeedback(read), ...ranked.slice(read.length)];
}

/** Rocchio's feedback: raises what is like the best few, beyond how all the candidates are alike. */
function withFeedback<Ranked extends Meant>(candidates: Ranked[]): Ranked[] {
  for (const candidate of candidates) candidate.score = candidate.evidence;
  const vectors = candidates.sort(bestFirst).flatMap(({ nearest }) => (nearest ? [nearest.vector] : []));
  if (vectors.length <= FEW_CANDIDATES) return candidates;
  const direction = new Float32Array((vectors[0] as Float32Array).length);
  for (const [rank, vector] of vectors.entries()) {
    const weight = (rank < EXAMPLES ? 1 / EXAMPLES : 0) - 1 / vectors.length;
    for (let at = 0; at < vector.length; at++)
      direction[at] = (direction[at] as number) + weight * (vector[at] as number);
  }
  for (const candidate of candidates)
    if (candidate.nearest) candidate.score += dot(direction, candidate.nearest.vector);
  return candidates.sort(bestFirst);
}
