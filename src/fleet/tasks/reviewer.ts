import type { Engine } from "../../memory/calls/engine.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import type { TaskAssignment } from "../../schemas/records.js";
import { quoted, Refusal } from "../refusal.js";
import type { Task } from "./task.js";

export type Review = Pick<Task, "reviewer" | "soleReviewer">;

/** Who reviews an assignment. It is refused if the work could only go to the one agent that can review it. */
export async function reviewOf(engine: Engine, tx: Transaction, assignment: TaskAssignment): Promise<Review> {
  const { roster } = engine;
  const { assigned_to, review_by } = assignment;
  const reviewer = review_by ?? (await defaultReviewer(engine, tx, assigned_to));
  if (reviewer === undefined || !(await roster.overlap(assigned_to, reviewer))) return { reviewer };
  const [workers, reviewers] = await Promise.all([roster.membersOf(assigned_to), roster.membersOf(reviewer)]);
  if (reviewers.length > 1) return { reviewer };
  const [soleReviewer] = reviewers;
  if (workers.some((worker) => worker !== soleReviewer)) return { reviewer, soleReviewer };
  const source = review_by === undefined ? "The reviewBy setting names" : "review_by is";
  const message = `${source} ${quoted(reviewer)}, who would also do the work. Name another agent in review_by.`;
  throw new Refusal("invalid", message, { issues: [{ path: "review_by", message }] });
}

async function defaultReviewer({ settings, roster }: Engine, tx: Transaction, assignee: string) {
  const defaults = settings.reviewBy ?? {};
  const names = Object.hasOwn(defaults, assignee) ? [assignee] : await roster.namesOf(assignee);
  const name = names.find((candidate) => Object.hasOwn(defaults, candidate));
  if (name === undefined) return undefined;
  const reviewer = defaults[name] as string;
  if (!roster.knows(reviewer, tx)) await roster.agents();
  if (roster.knows(reviewer, tx)) return reviewer;
  const message = `The reviewBy setting names ${quoted(reviewer)}, which ${roster.describeUnknown(reviewer)}`;
  throw new Refusal("invalid", message);
}
