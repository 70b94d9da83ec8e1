import type { Engine } from "../../../memory/calls/engine.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { didYouMean } from "../../../schemas/issues.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { quoted, Refusal, refuseField } from "../../refusal.js";
import { LANDING, type Task } from "../task.js";

export type Review = Pick<Task, "reviewers" | "soleReviewers">;

/** Who reviews an assignment. It is refused if the work could only go to an agent that a stage cannot do without. */
export async function reviewOf(engine: Engine, tx: Transaction, assignment: TaskAssignment): Promise<Review> {
  const { roster } = engine;
  const { assigned_to, review_by } = assignment;
  const named = review_by === undefined ? await defaultReviewers(engine, tx, assigned_to) : [review_by].flat();
  if (named.includes(LANDING))
    throw refuseField("review_by", `cannot name ${LANDING}, which takes each task that has a branch by itself.`);
  const reviewers = await Promise.all(named.map((name) => roster.resolve(name)));
  const sole = new Map<string, string>();
  for (const stage of reviewers) {
    const members = (await roster.overlap(assigned_to, stage)) ? await roster.membersOf(stage) : [];
    if (members.length === 1) sole.set(members[0] as string, stage);
  }
  if (sole.size === 0) return { reviewers: reviewers.length > 0 ? reviewers : undefined, soleReviewers: undefined };
  const workers = await roster.membersOf(assigned_to);
  if (workers.some((worker) => !sole.has(worker))) return { reviewers, soleReviewers: [...sole.keys()] };
  const source = review_by === undefined ? "The reviewBy setting names" : "review_by names";
  const message = `${source} ${[...sole.values()].map(quoted).join(" and ")}, who would also do the work. Name another agent in review_by.`;
  throw new Refusal("invalid", message, { issues: [{ path: "review_by", message }] });
}

async function defaultReviewers({ settings, roster }: Engine, tx: Transaction, assignee: string): Promise<string[]> {
  const defaults = settings.reviewBy ?? {};
  const names = Object.hasOwn(defaults, assignee) ? [assignee] : await roster.namesOf(assignee);
  const name = names.find((candidate) => Object.hasOwn(defaults, candidate));
  const reviewers = name === undefined ? [] : [defaults[name] ?? []].flat();
  if (reviewers.some((reviewer) => !roster.knows(reviewer, tx))) await roster.agents();
  const unknown = reviewers.find((reviewer) => !roster.knows(reviewer, tx));
  if (unknown === undefined) return reviewers;
  const { text, suggestion } = roster.describeUnknown(unknown);
  const message = `The reviewBy setting names ${quoted(unknown)}, which ${text}${didYouMean(suggestion)}`;
  throw new Refusal("invalid", message, suggestion === undefined ? {} : { suggestion });
}
