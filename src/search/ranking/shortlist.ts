import type { Nearest } from "../meaning/vector-set.js";
import type { View } from "../postings/view.js";

export interface Candidate {
  view: View;
  /** Its number in the view's segment. */
  document: number;
  score: number;
  /** How many of the query's terms it holds. */
  held: number;
  /** -1 for none. */
  confidence: number;
  revision: number;
  /** With a model. */
  nearest?: Nearest | undefined;
}

export function candidateOf(view: View, document: number, score: number, held: number): Candidate {
  const confidence = view.segment.array("confidences")[document] as number;
  return { view, document, score, held, confidence, revision: view.segment.array("revisions")[document] as number };
}

export const idOf = ({ view, document }: Candidate): number => view.segment.array("ids")[document] as number;

/** A value that states none is taken to be as likely true as not. */
const confidenceOf = ({ confidence }: Candidate) => (confidence < 0 ? 0.5 : confidence);

const surerThenNewer = (a: Candidate, b: Candidate) => confidenceOf(b) - confidenceOf(a) || b.revision - a.revision;

export const bestFirst = (a: Candidate, b: Candidate): number => b.score - a.score || surerThenNewer(a, b);

/** A word or two more in a text moves its score by this share. */
const AS_GOOD = 0.07;

/** Among findings next to each other that match about as well, puts the surer and then the newer first. */
export function settleNearTies<Ranked extends Candidate>(ranked: Ranked[]): Ranked[] {
  const groups: Ranked[][] = [];
  for (const candidate of ranked) {
    const first = groups.at(-1)?.[0];
    const isAlike = first && first.held === candidate.held && Math.min(first.confidence, candidate.confidence) >= 0;
    if (isAlike && Math.abs(1 - candidate.score / first.score) <= AS_GOOD) groups.at(-1)?.push(candidate);
    else groups.push([candidate]);
  }
  return groups.flatMap((group) => group.sort(surerThenNewer));
}

/** Keeps the best few of any number of candidates. */
export class Shortlist {
  /** A lower score need not be offered. */
  floor = 0;
  private worst: Candidate | undefined;
  private readonly kept: Candidate[] = [];

  constructor(private readonly size: number) {}

  offer(candidate: Candidate): void {
    if (this.worst && bestFirst(candidate, this.worst) >= 0) return;
    if (this.kept.push(candidate) < 2 * this.size) return;
    this.worst = this.best().at(-1) as Candidate;
    this.floor = this.worst.score;
  }

  best(): Candidate[] {
    this.kept.sort(bestFirst).splice(this.size);
    return this.kept;
  }
}
