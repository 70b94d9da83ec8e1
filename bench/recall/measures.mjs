/** The share of the relevant documents that are among the first `depth` results. */
export const recallAt = (depth, results, relevant) =>
  new Set(results.slice(0, depth).filter((id) => relevant.has(id))).size / relevant.size;

/** Normalised discounted cumulative gain: 1 when the relevant documents come first. */
export function ndcgAt(depth, results, relevant) {
  const gain = (marks) => marks.slice(0, depth).reduce((sum, mark, at) => sum + mark / Math.log2(at + 2), 0);
  return gain(results.map((id) => Number(relevant.has(id)))) / gain(Array(relevant.size).fill(1));
}
