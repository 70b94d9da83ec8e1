import type { TimelineEvent } from "../../src/fleet/tasks/task-event.js";

export interface Claim {
  attempt: number;
  /** The place of its first event. */
  at: number;
  label: string;
}

/**
 * Claims are numbered across work and reviews, and only some of them use up an attempt. A number in a label would
 * contradict "Attempts used".
 */
export function claimsIn(events: TimelineEvent[]): Claim[] {
  const claims: Claim[] = [];
  let isInReview = false;
  for (const [at, { event, attempt, agent }] of events.entries()) {
    if (event === "claimed" || event === "review_claimed") isInReview = event === "review_claimed";
    if (attempt !== undefined && attempt > (claims.at(-1)?.attempt ?? 0)) {
      claims.push({ attempt, at, label: `${isInReview ? "Review" : "Work"} by ${agent}` });
    }
  }
  return claims;
}
