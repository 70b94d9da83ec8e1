import { OPERATOR } from "../../../memory/calls/call.js";
import type { Task } from "../task.js";

/** In format 1 these were names like any other, which an assigner may have used for fields of its own. */
const laterFields = ["not_before", "repeat", "timezone", "timeout", "parent"];

type StoredInFormat1 = Task & { reviewer?: string; soleReviewer?: string };

/** A task of format 1 as this version holds it. Its index entry stays valid, and its next save stores it so. */
export function upgradeTask({ reviewer, soleReviewer, ...stored }: StoredInFormat1): Task {
  const task = stored as Task;
  const own = task.assignment as Record<string, unknown>;
  for (const field of laterFields.filter((name) => own[name] !== undefined)) {
    let name = `assignment_${field}`;
    while (Object.hasOwn(own, name)) name = `assignment_${name}`;
    own[name] = own[field];
    delete own[field];
  }
  if (reviewer !== undefined) task.reviewers = [reviewer];
  if (soleReviewer !== undefined) task.soleReviewers = [soleReviewer];
  if (task.state === "waiting") task.unmet = true;
  if (task.dropped !== undefined) task.lost = [[task.attempt, task.state === "cancelled" ? "cancelled" : "released"]];
  const author = task.audit?.reviewed_by;
  if (author && !reviewer && author !== task.assignment.assigned_by && author !== OPERATOR) task.unsolicited = true;
  return task;
}
